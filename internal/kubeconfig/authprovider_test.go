package kubeconfig

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func idToken(lifetime time.Duration) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(lifetime).Unix())) + ".c2ln"
}

// issuer takes each refresh token once, and quotes one that it refuses.
type issuer struct {
	*httptest.Server
	issued    string
	refreshes atomic.Int32
	revoked   atomic.Bool
}

func refreshToken(n int32) string { return fmt.Sprint(token, "-", n) }

func startIssuer(t *testing.T, lifetime time.Duration) *issuer {
	t.Helper()
	i := &issuer{issued: idToken(lifetime)}
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch given := r.PostFormValue("refresh_token"); {
		case r.URL.Path != "/token":
			fmt.Fprintf(w, `{"token_endpoint": "http://%s/token"}`, r.Host)
		case i.revoked.Load() || given != refreshToken(i.refreshes.Load()):
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": "%s with %s is not valid"}`, given, r.PostFormValue("client_secret"))
		default:
			fmt.Fprintf(w, `{"access_token": "unused", "id_token": %q, "refresh_token": %q}`, i.issued, refreshToken(i.refreshes.Add(1)))
		}
	}))
	t.Cleanup(i.Close)
	return i
}

// user returns the users of a kubeconfig, with an ID token that has expired.
func (i *issuer) user() string {
	return fmt.Sprintf("users:\n- name: u\n  user:\n    auth-provider:\n      name: oidc\n      config: "+
		"{idp-issuer-url: %q, client-id: landfall, client-secret: secret-%s, id-token: %s, refresh-token: %s}\n",
		i.URL, token, idToken(-time.Hour), refreshToken(0))
}

// cluster starts a server that takes the issuer's ID tokens, and returns the clusters of a kubeconfig.
func (i *issuer) cluster(t *testing.T) string {
	t.Helper()
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+i.issued {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(api.Close)
	return fmt.Sprintf("clusters:\n- name: c\n  cluster: {server: %q, insecure-skip-tls-verify: true}\n", api.URL)
}

// request reaches a workspace with a client of its own, as Landfall's commands do.
func request(config *rest.Config, workspace string) error {
	config = rest.CopyConfig(config)
	config.Host += "/clusters/" + workspace
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	response, err := client.Get(config.Host)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the server answers %s", response.Status)
	}
	_ = response.Body.Close()
	return err
}

func mustLoad(t *testing.T, path string) *rest.Config {
	t.Helper()
	config, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestOIDCTokensAreRefreshedOnceAndSavedInTheUsersFile(t *testing.T) {
	idp := startIssuer(t, time.Hour)
	others := idp.cluster(t) + contexts
	first, second := save(t, others), save(t, idp.user())
	t.Setenv("KUBECONFIG", first+string(filepath.ListSeparator)+second)

	config := mustLoad(t, "")
	for _, workspace := range []string{"root", "root:team"} {
		if err := request(config, workspace); err != nil {
			t.Fatalf("%s: %v", workspace, err)
		}
	}
	if err := request(mustLoad(t, ""), "root:next-command"); err != nil {
		t.Fatal(err)
	}

	saved, err := clientcmd.LoadFromFile(second)
	if err != nil {
		t.Fatal(err)
	}
	untouched, err := os.ReadFile(first)
	if err != nil {
		t.Fatal(err)
	}
	tokens := saved.AuthInfos["u"].AuthProvider.Config
	want := []any{int32(1), idp.issued, refreshToken(1), others}
	if diff := cmp.Diff(want, []any{idp.refreshes.Load(), tokens["id-token"], tokens["refresh-token"], string(untouched)}); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if err := request(rest.AnonymousClientConfig(config), "root"); err == nil {
		t.Error("an anonymous copy of the configuration still has the token")
	}
}

func TestRefusedRefreshQuotesNoCredential(t *testing.T) {
	for reason, refreshes := range map[string]int{"the file's token": 0, "a token issued since": 1} {
		t.Run(reason, func(t *testing.T) {
			idp := startIssuer(t, -time.Minute)
			config := mustLoad(t, save(t, idp.cluster(t)+contexts+idp.user()))
			for range refreshes {
				if err := request(config, "root"); err != nil {
					t.Fatal(err)
				}
			}
			idp.revoked.Store(true)
			if err := request(config, "root"); err == nil || !strings.Contains(err.Error(), "invalid_grant") || strings.Contains(err.Error(), token) {
				t.Errorf("got %v, want the issuer's reason and no credential", err)
			}
		})
	}
}

func TestANewLoginReachesARunningProcess(t *testing.T) {
	idp := startIssuer(t, time.Hour)
	text := idp.cluster(t) + contexts + idp.user()
	path := save(t, strings.Replace(text, refreshToken(0), "lapsed", 1))
	if err := request(mustLoad(t, path), "root"); err == nil {
		t.Fatal("the issuer took a lapsed token")
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := request(mustLoad(t, path), "root"); err != nil {
		t.Error(err)
	}
}

func TestUnusableAuthProvidersAreExplained(t *testing.T) {
	user := startIssuer(t, time.Hour).user()
	for want, text := range map[string]string{
		"gke-gcloud-auth-plugin": clusters + contexts + strings.Replace(user, "name: oidc", "name: gcp", 1),
		`for name "other"`:       clusters + contexts + strings.Replace(user, "name: oidc", "name: other", 1),
		"client-id":              clusters + contexts + strings.Replace(user, "client-id: landfall, ", "", 1),
		"several YAML documents": user + "---\n" + clusters + contexts,
	} {
		path := save(t, text)
		_, err := Load(path)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q with the path and without the token", err, want)
		}
	}
}
