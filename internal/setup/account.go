package setup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/kcp"
)

// accountAnnotation, on a namespace, names its one ServiceAccount. The name is
// random: on older kcp a policy cannot tell it from a tenant's of the same name.
const accountAnnotation = "workload.kcp.io/service-account"

// account is the ServiceAccount of the hub or of a syncer.
type account struct{ namespace, name string }

func (a account) subject() rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: a.namespace, Name: a.name}
}

func randomName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:20]) }

func (w *Workspace) findAccount(ctx context.Context, namespace string) (account, error) {
	var stored corev1.Namespace
	if err := w.Get(ctx, client.ObjectKey{Name: namespace}, &stored); err != nil {
		return account{}, fmt.Errorf("reading the Namespace %s: %w", namespace, err)
	}
	name := stored.Annotations[accountAnnotation]
	if name == "" {
		return account{}, apierrors.NewNotFound(corev1.Resource("serviceaccounts"), namespace)
	}
	return account{namespace, name}, nil
}

// ensureAccount makes a namespace and its ServiceAccount.
func (w *Workspace) ensureAccount(ctx context.Context, namespace, prefix string, owners []metav1.OwnerReference) (account, error) {
	home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	err := w.ensure(ctx, home, func() {
		home.OwnerReferences = owners
		if home.Annotations[accountAnnotation] == "" {
			metav1.SetMetaDataAnnotation(&home.ObjectMeta, accountAnnotation, randomName(prefix))
		}
	})
	if err != nil {
		return account{}, err
	}
	a := account{namespace, home.Annotations[accountAnnotation]}
	stored := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: a.name}}
	return a, w.ensure(ctx, stored, func() {})
}

// ensureToken returns the account's token once it can read an export.
func (w *Workspace) ensureToken(ctx context.Context, a account, export string) (string, error) {
	secret, err := w.ensureTokenSecret(ctx, a)
	if err != nil {
		return "", err
	}
	config := rest.AnonymousClientConfig(w.Config())
	err = await(ctx, "the token in the "+describe(secret), func() error {
		if err := w.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
			return err
		}
		if config.BearerToken = string(secret.Data[corev1.ServiceAccountTokenKey]); config.BearerToken == "" {
			return errors.New("kcp has issued none")
		}
		holder, err := kcp.Connect(ctx, config)
		if err == nil {
			_, err = holder.GetExport(ctx, export)
		}
		return err
	})
	return config.BearerToken, err
}

func (w *Workspace) ensureTokenSecret(ctx context.Context, a account) (*corev1.Secret, error) {
	var secrets corev1.SecretList
	if err := w.List(ctx, &secrets, client.InNamespace(a.namespace)); err != nil {
		return nil, fmt.Errorf("listing the Secrets of %s: %w", a.namespace, err)
	}
	if i := slices.IndexFunc(secrets.Items, func(secret corev1.Secret) bool {
		return secret.Type == corev1.SecretTypeServiceAccountToken && secret.Annotations[corev1.ServiceAccountNameKey] == a.name
	}); i >= 0 {
		return &secrets.Items[i], nil
	}
	// A token is a function of its Secret's name, so a fixed name would bring a revoked one back.
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: randomName("token")}}
	return secret, w.ensure(ctx, secret, func() {
		secret.Type = corev1.SecretTypeServiceAccountToken
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, corev1.ServiceAccountNameKey, a.name)
	})
}

// kubeconfig returns a self-contained kubeconfig for this workspace. server, if
// set, replaces the address at which the operator reaches kcp.
func (w *Workspace) kubeconfig(user, token, server string) ([]byte, error) {
	cluster, err := w.clusterFor(w.Config(), server)
	if err != nil {
		return nil, err
	}
	const name = "kcp"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user}},
		CurrentContext: name,
	})
}

// clusterFor describes the way to this workspace that the operator's config takes.
func (w *Workspace) clusterFor(operators *rest.Config, server string) (*clientcmdapi.Cluster, error) {
	config := rest.AnonymousClientConfig(operators)
	if server != "" {
		// The name and the proxy belong to the address that is replaced.
		config.Host, config.ServerName, config.Proxy = server, "", nil
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, fmt.Errorf("reading kcp's certificate authority: %w", err)
	}
	cluster := &clientcmdapi.Cluster{
		Server:                   kcp.ConfigFor(config, w.Path).Host,
		TLSServerName:            config.ServerName,
		CertificateAuthorityData: config.CAData,
		InsecureSkipTLSVerify:    config.Insecure,
		DisableCompression:       config.DisableCompression,
	}
	if config.Proxy != nil {
		// A kubeconfig's proxy is the same for every request.
		proxy, err := config.Proxy(&http.Request{URL: &url.URL{}})
		if err != nil {
			return nil, fmt.Errorf("reading the kubeconfig's proxy-url: %w", err)
		}
		cluster.ProxyURL = proxy.String()
		w.Progress("The new kubeconfig has your proxy-url, with any password in it: whatever uses it must be able to reach %s", proxy.Host)
	}
	return cluster, nil
}
