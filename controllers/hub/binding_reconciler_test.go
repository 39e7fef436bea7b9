package hub

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall-project/landfall/internal/provider"
)

func TestA404HidesNoOtherError(t *testing.T) {
	gone := apierrors.NewNotFound(provider.APIBindings, "east")
	refused := apierrors.NewForbidden(provider.APIBindings, "west", errors.New("no"))
	if err := joinIgnoringNotFound([]error{gone, nil, refused}); !errors.Is(err, refused) || errors.Is(err, gone) {
		t.Errorf("got %v, want only the refusal", err)
	}
	if err := joinIgnoringNotFound([]error{nil, gone}); err != nil {
		t.Errorf("got %v, want no error", err)
	}
}
