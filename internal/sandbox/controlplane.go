package sandbox

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// The files of a cluster's folder.
const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	tokensFile      = "tokens.csv"
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "audit.log"
)

// controllers are those whose work a tenant can see. Without the node lifecycle
// controller, the node stays ready with no heartbeats.
var controllers = []string{
	"clusterrole-aggregation", "cronjob", "daemonset", "deployment", "disruption",
	"garbage-collector", "horizontal-pod-autoscaler", "job", "namespace",
	"persistentvolume-binder", "persistentvolume-protection", "persistentvolumeclaim-protection",
	"replicaset", "resourcequota", "root-ca-certificate-publisher",
	"serviceaccount", "serviceaccount-token", "statefulset", "ttl-after-finished",
}

func (c *Cluster) startEtcd(ctx context.Context) (err error) {
	c.Etcd, err = launch(ctx, c.group, binaries.Etcd, process.Spec{
		Name:  "etcd-" + c.Name,
		Ports: 2,
		Args: func(ports []int) []string {
			client, peer := httpURL(ports[0]), httpURL(ports[1])
			return []string{
				"--data-dir=" + c.path("etcd"),
				"--listen-client-urls=" + client, "--advertise-client-urls=" + client,
				"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
				"--initial-cluster=default=" + peer,
				"--unsafe-no-fsync",
				"--log-level=warn",
			}
		},
		Ready: func(ctx context.Context, ports []int) error {
			return probe(ctx, &rest.Config{Host: httpURL(ports[0])}, "/health")
		},
	})
	return err
}

func (c *Cluster) startAPIServer(ctx context.Context, flags []string) error {
	ca, token, err := c.writeAPIServerFiles()
	if err != nil {
		return err
	}
	c.APIServer, err = launch(ctx, c.group, binaries.APIServer, process.Spec{
		Name:  "apiserver-" + c.Name,
		Ports: 1,
		Args:  func(ports []int) []string { return append(c.apiServerArgs(ports[0]), flags...) },
		Ready: func(ctx context.Context, ports []int) error {
			return probe(ctx, restConfig(httpsURL(ports[0]), ca, token), "/readyz", "/api/v1/namespaces/default")
		},
	})
	if err != nil {
		return err
	}
	config := restConfig(httpsURL(c.APIServer.Ports()[0]), ca, token)
	if c.Admin, err = newAccount(c.group, c.group.Path(c.Name+".kubeconfig"), config); err != nil {
		return err
	}
	c.Client, err = kubernetes.NewForConfig(config)
	return err
}

func (c *Cluster) writeAPIServerFiles() (ca []byte, adminToken string, err error) {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(process.Loopback, nil, nil)
	if err != nil {
		return nil, "", fmt.Errorf("making a serving certificate: %w", err)
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, "", fmt.Errorf("making a signing key: %w", err)
	}
	var users tokenFile
	users.add(Admin, "system:masters")
	for name, content := range map[string][]byte{
		servingCertFile: servingCert,
		servingKeyFile:  servingKey,
		signingKeyFile:  signingKey,
		tokensFile:      users.content,
		auditPolicyFile: []byte(auditPolicy),
	} {
		if err := writeFile(c.path(name), content); err != nil {
			return nil, "", err
		}
	}
	return servingCert, users.tokens[Admin], nil
}

func (c *Cluster) apiServerArgs(port int) []string {
	return []string{
		"--etcd-servers=" + httpURL(c.Etcd.Ports()[0]),
		"--bind-address=" + process.Loopback,
		"--advertise-address=" + process.Loopback,
		// The kubernetes Service may not have a loopback endpoint.
		"--endpoint-reconciler-type=none",
		"--secure-port=" + strconv.Itoa(port),
		"--tls-cert-file=" + c.path(servingCertFile),
		"--tls-private-key-file=" + c.path(servingKeyFile),
		"--token-auth-file=" + c.path(tokensFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path(signingKeyFile),
		"--service-account-signing-key-file=" + c.path(signingKeyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		// As on most clusters, so that it is PodSecurity that refuses such pods.
		"--allow-privileged",
		"--audit-policy-file=" + c.path(auditPolicyFile),
		"--audit-log-path=" + c.path(auditLogFile),
		// In MiB. Rotation would hide writes from Writes.
		"--audit-log-maxsize=100000",
	}
}

func (c *Cluster) startControllerManager(ctx context.Context) (err error) {
	c.ControllerManager, err = launch(ctx, c.group, binaries.ControllerManager, process.Spec{
		Name: "controller-manager-" + c.Name,
		Args: func([]int) []string {
			return append(c.componentArgs(),
				"--controllers="+strings.Join(controllers, "-controller,")+"-controller",
				"--root-ca-file="+c.path(servingCertFile),
				"--service-account-private-key-file="+c.path(signingKeyFile),
				// An autoscaler is not healthy until the first of these has passed.
				"--horizontal-pod-autoscaler-sync-period=3s",
				// By default it creates a folder under /usr.
				"--flex-volume-plugin-dir="+c.path("volume-plugins"),
			)
		},
		Ready: func(ctx context.Context, _ []int) error {
			return probe(ctx, c.Admin.Config, "/api/v1/namespaces/default/serviceaccounts/default")
		},
	})
	return err
}

func (c *Cluster) startScheduler(ctx context.Context) (err error) {
	c.Scheduler, err = launch(ctx, c.group, binaries.Scheduler, process.Spec{
		Name: "scheduler-" + c.Name,
		Args: func([]int) []string { return c.componentArgs() },
	})
	return err
}

func (c *Cluster) componentArgs() []string {
	return []string{
		"--kubeconfig=" + c.Admin.Kubeconfig,
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	}
}
