package plugin

import (
	"crypto/tls"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall-project/landfall/internal/cli/plugin/bind"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/kcp"
)

// fixable is an error whose fix is known where it arises.
type fixable struct {
	error
	fix string
}

func (f fixable) Unwrap() error { return f.error }

func withFix(err error, format string, args ...any) error {
	return fixable{err, fmt.Sprintf(format, args...)}
}

const checkContext = `Check --kubeconfig, KUBECONFIG and "kubectl config current-context": `

func explainConnect(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case apierrors.IsUnauthorized(err):
		return err
	case errors.Is(err, kcp.ErrNotKCP): // Newer kcp answers so for a mistyped workspace too.
		return withFix(err, checkContext+"the server must be a workspace, as in https://HOST/clusters/root:team. If it has that form, that workspace does not exist.")
	case apierrors.IsForbidden(err):
		return withFix(err, checkContext+"that workspace does not exist, or you have no access to it.")
	case untrusted:
		return withFix(err, checkContext+"its certificate authority is not that server's.")
	}
	return withFix(err, checkContext+"that server does not answer as kcp would.")
}

// fixFor says what to do about an error, if that is known.
func fixFor(err error) string {
	if known, ok := errors.AsType[fixable](err); ok {
		return known.fix
	}
	if refusal, ok := errors.AsType[*bind.RefusedError](err); ok {
		return fmt.Sprintf(`Check that %s is the right path, and ask its operator to run "landfall grant" for you.`, refusal.Path)
	}
	switch {
	case errors.Is(err, catalog.ErrNotBound):
		return `Run "kubectl placement bind", or check with "kubectl config current-context" that this is the right workspace.`
	case apierrors.IsUnauthorized(err):
		return "The server does not accept your credentials. Log in again, or get a new kubeconfig."
	case apierrors.IsForbidden(err):
		return "Ask an admin of the workspace for that right."
	}
	return ""
}
