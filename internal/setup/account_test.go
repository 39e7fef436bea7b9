package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestClusterForKeepsTheOperatorsWayToKCP(t *testing.T) {
	const inside, outside, workspace = "https://kcp.internal", "https://kcp.example.com", "/clusters/root:landfall"
	ca := []byte("ca")
	for reason, test := range map[string]struct {
		operators clientcmdapi.Cluster
		server    string
		want      clientcmdapi.Cluster
	}{
		"nothing is added": {
			operators: clientcmdapi.Cluster{Server: inside + "/clusters/root", InsecureSkipTLSVerify: true},
			want:      clientcmdapi.Cluster{Server: inside + workspace, InsecureSkipTLSVerify: true},
		},
		"every setting is kept": {
			operators: clientcmdapi.Cluster{Server: inside, CertificateAuthorityData: ca, TLSServerName: "kcp", ProxyURL: "socks5://me:pw@proxy:1080", DisableCompression: true},
			want:      clientcmdapi.Cluster{Server: inside + workspace, CertificateAuthorityData: ca, TLSServerName: "kcp", ProxyURL: "socks5://me:pw@proxy:1080", DisableCompression: true},
		},
		"another address is another route": {
			operators: clientcmdapi.Cluster{Server: inside, CertificateAuthorityData: ca, TLSServerName: "kcp", ProxyURL: "http://proxy", DisableCompression: true},
			server:    outside,
			want:      clientcmdapi.Cluster{Server: outside + workspace, CertificateAuthorityData: ca, DisableCompression: true},
		},
	} {
		t.Run(reason, func(t *testing.T) {
			config, err := clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{ClusterInfo: test.operators}).ClientConfig()
			if err != nil {
				t.Fatal(err)
			}
			var said strings.Builder
			w := &Workspace{Progress: func(format string, args ...any) { fmt.Fprintf(&said, format, args...) }}
			w.Path = logicalcluster.NewPath("root:landfall")
			got, err := w.clusterFor(config, test.server)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(&test.want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if told := strings.Contains(said.String(), "proxy:1080"); told != (test.want.ProxyURL != "") || strings.Contains(said.String(), "pw") {
				t.Errorf("it said %q, want any proxy named without its password", &said)
			}
		})
	}
}
