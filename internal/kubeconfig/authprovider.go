package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // The providers that kubectl registers.
	"k8s.io/client-go/rest"
)

// shareAuthProvider gives every client that is made from config the same provider.
// client-go would make one for each workspace's URL, and each would spend the same
// refresh token, which many issuers take only once.
func shareAuthProvider(config *rest.Config, files []string) error {
	if config.AuthProvider == nil {
		return nil
	}
	if slices.ContainsFunc(files, hasSeveralDocuments) {
		return fmt.Errorf("saving the auth-provider's tokens would lose part of the file; %w", errSeveralDocuments)
	}
	tokens := &tokenStore{file: config.AuthConfigPersister}
	tokens.remember(config.AuthProvider.Config)
	// client-go keeps a provider for ever under this key, and a daemon must see a new login.
	key := fmt.Sprint(config.Host, config.AuthProvider.Config)
	provider, err := rest.GetAuthProvider(key, config.AuthProvider, tokens)
	if err != nil {
		return err
	}
	config.AuthProvider, config.AuthConfigPersister = nil, nil
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &redactingTransport{tokens: tokens, next: provider.WrapTransport(next)}
	})
	return nil
}

// tokenStore saves a provider's tokens, and knows the ones in use.
type tokenStore struct {
	file    rest.AuthProviderConfigPersister
	secrets atomic.Pointer[[]string]
}

func (s *tokenStore) Persist(settings map[string]string) error {
	err := s.file.Persist(settings)
	if err == nil {
		s.remember(settings)
	} else if _, isOfFile := errors.AsType[*fs.PathError](err); !isOfFile {
		// client-go's errors about a kubeconfig's content can quote its tokens.
		err = errors.New("kubectl cannot read the kubeconfig as it is saved")
	}
	return err
}

func (s *tokenStore) remember(settings map[string]string) {
	secrets := []string{settings["id-token"], settings["refresh-token"], settings["client-secret"]}
	s.secrets.Store(new(slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })))
}

// redactingTransport is there for issuers that quote the token that they refuse.
type redactingTransport struct {
	tokens *tokenStore
	next   http.RoundTripper
}

// RoundTrip keeps the identity of an error that holds no secret.
func (t *redactingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		return response, nil
	}
	for _, secret := range *t.tokens.secrets.Load() {
		if strings.Contains(err.Error(), secret) {
			err = errors.New(strings.ReplaceAll(err.Error(), secret, "..."))
		}
	}
	return nil, err
}

// WrappedRoundTripper lets client-go reach the transport below.
func (t *redactingTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
