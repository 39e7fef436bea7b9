package admission_test

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/landfall-project/landfall/internal/admission"
)

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"https://hub.example.com:9443": "https://hub.example.com:9443", " https://[::1]/\n": "https://[::1]", //nolint:gocritic // As it may be pasted.
		"hub.example.com": "", "http://hub": "", "https://": "", "https://hub/path": "", "https://me@hub": "", "https://hub?a=b": "", "https://hub:port": "",
	} {
		if got, err := admission.ParseURL(text); (err == nil) != (want != "") || err == nil && got.String() != want {
			t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
		}
	}
}

func store(t *testing.T, secret *corev1.Secret, text string) *admission.Settings {
	t.Helper()
	address, err := admission.ParseURL(text)
	if err == nil {
		err = admission.Store(secret, address)
	}
	settings, loadErr := admission.Load(secret)
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	return settings
}

func TestANewURLKeepsTheKeys(t *testing.T) {
	secret := &corev1.Secret{}
	first, moved, rotated := store(t, secret, "https://192.0.2.1"), store(t, secret, "https://hub.example.com"), store(t, &corev1.Secret{}, "https://hub.example.com")
	token := strings.Split(first.URL("shop", admission.Check), "/")[4]
	if !moved.Accepts("shop", token) || moved.Accepts("blog", token) || moved.Accepts(admission.Everywhere, token) || rotated.Accepts("shop", token) {
		t.Error("a token must be good for its workspace and its keys, and for nothing else")
	}

	roots, err := cert.NewPoolFromBytes(first.CABundle)
	if err != nil {
		t.Fatal(err)
	}
	years := time.Now().AddDate(5, 0, 0)
	for _, c := range []struct {
		settings *admission.Settings
		host     string
		trusted  bool
	}{{first, "192.0.2.1", true}, {moved, "hub.example.com", true}, {moved, "192.0.2.1", false}, {rotated, "hub.example.com", false}} {
		served, renew, err := c.settings.NewCertificate(years)
		if err != nil {
			t.Fatal(err)
		}
		leaf, err := x509.ParseCertificate(served.Certificate[0])
		if err == nil {
			_, err = leaf.Verify(x509.VerifyOptions{DNSName: c.host, Roots: roots, CurrentTime: renew.Add(time.Hour)})
		}
		if (err == nil) != c.trusted {
			t.Errorf("%s: got %v, want it trusted: %v", c.host, err, c.trusted)
		}
	}

	delete(secret.Data, "token-key")
	if _, err := admission.Load(secret); err == nil {
		t.Error("settings with no key for tokens were loaded")
	}
}
