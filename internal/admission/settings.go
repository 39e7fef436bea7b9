// Package admission holds what install, bind and the hub agree on about the hub's admission
// endpoint: its settings, its URLs, and the webhook configurations that point at it.
//
// kcp sends a webhook no credential. So each URL has a token in it, which is good for one
// workspace or, in the provider workspace's own configurations, for all.
package admission

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// SecretName is that of the settings, in the hub's namespace of the provider workspace.
const SecretName = "admission"

// The keys of that Secret.
const urlKey, authorityKey, signingKey, tokenKey = "url", "ca.crt", "ca.key", "token-key"

// certificateLifetime is that of the one that the hub serves with, and makes itself.
const certificateLifetime = 48 * time.Hour

// Hook is one of the endpoint's jobs.
type Hook string

// The hooks.
const (
	// Check gives a dry run the clusters' answer.
	Check Hook = "check"
	// Merge redoes a client-side apply.
	Merge Hook = "merge"
	// Offer tells bind its workspace's URL.
	Offer Hook = "offer"
)

// Everywhere is the scope of the provider workspace's configurations. No workspace has this name.
const Everywhere logicalcluster.Name = "_"

// Settings say where kcp finds the endpoint, and how each knows the other.
type Settings struct {
	url       *url.URL
	authority tls.Certificate
	// CABundle is the authority's certificate, as PEM.
	CABundle []byte
	tokenKey []byte
}

// ParseURL reads where kcp can reach the endpoint. The hub itself must end TLS there, so there is no path.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(text), "/"))
	if err != nil || parsed.Hostname() == "" || *parsed != (url.URL{Scheme: "https", Host: parsed.Host}) {
		return nil, errors.New("it must have the form https://HOST or https://HOST:PORT")
	}
	return parsed, nil
}

// Store sets the URL in a Secret, and gives it keys unless it has them.
func Store(secret *corev1.Secret, address *url.URL) error {
	if secret.Data[signingKey] == nil {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return err
		}
		authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "landfall-admission", NotBefore: time.Now().Add(-time.Hour)}, key)
		if err != nil {
			return err
		}
		encodedAuthority, authorityErr := cert.EncodeCertificates(authority)
		encodedKey, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
		if err := errors.Join(authorityErr, keyErr); err != nil {
			return err
		}
		secret.Data = map[string][]byte{authorityKey: encodedAuthority, signingKey: encodedKey, tokenKey: []byte(rand.Text())}
	}
	secret.Data[urlKey] = []byte(address.String())
	return nil
}

// Load reads what Store has written.
func Load(secret *corev1.Secret) (*Settings, error) {
	address, urlErr := ParseURL(string(secret.Data[urlKey]))
	authority, keyErr := tls.X509KeyPair(secret.Data[authorityKey], secret.Data[signingKey])
	if urlErr != nil || keyErr != nil || len(secret.Data[tokenKey]) == 0 {
		return nil, fmt.Errorf(`the Secret %s/%s is damaged: delete it, and run "landfall install --admission-url URL"`, secret.Namespace, secret.Name)
	}
	return &Settings{address, authority, secret.Data[authorityKey], secret.Data[tokenKey]}, nil
}

// URL returns a hook's for a scope. It is a secret.
func (s *Settings) URL(scope logicalcluster.Name, hook Hook) string {
	return s.url.JoinPath(scope.String(), s.token(scope), string(hook)).String()
}

// Accepts reports whether a token is that of a scope.
func (s *Settings) Accepts(scope logicalcluster.Name, token string) bool {
	return hmac.Equal([]byte(token), []byte(s.token(scope)))
}

func (s *Settings) token(scope logicalcluster.Name) string {
	mac := hmac.New(sha256.New, s.tokenKey)
	mac.Write([]byte(scope))
	return hex.EncodeToString(mac.Sum(nil))
}

// NewCertificate returns one to serve with, and when to replace it.
func (s *Settings) NewCertificate(now time.Time) (_ *tls.Certificate, renew time.Time, _ error) {
	template := &x509.Certificate{
		NotBefore: now.Add(-time.Hour), NotAfter: now.Add(certificateLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if address := net.ParseIP(s.url.Hostname()); address != nil {
		template.IPAddresses = []net.IP{address}
	} else {
		template.DNSNames = []string{s.url.Hostname()}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, now, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, s.authority.Leaf, key.Public(), s.authority.PrivateKey)
	if err != nil {
		return nil, now, err
	}
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, now.Add(certificateLifetime / 2), nil
}
