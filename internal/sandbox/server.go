package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// patience bounds each wait for something that takes seconds on an idle machine.
const patience = 3 * time.Minute

// launch starts one of the pinned servers.
func launch(ctx context.Context, group *process.Group, program string, spec process.Spec) (*process.Process, error) {
	path, err := binaries.Path(ctx, program)
	if err != nil {
		return nil, err
	}
	// Go's defaults cost the servers much of their time in collecting garbage. A caller's own settings win.
	spec.Path, spec.Env = path, append(spec.Env, "GOGC="+cmp.Or(os.Getenv("GOGC"), "400"), "GOMEMLIMIT="+cmp.Or(os.Getenv("GOMEMLIMIT"), "4GiB"))
	return group.Launch(ctx, spec)
}

func httpURL(port int) string  { return "http://" + process.Address(port) }
func httpsURL(port int) string { return "https://" + process.Address(port) }

// probe returns nil if a GET of each path gives 200.
func probe(ctx context.Context, config *rest.Config, paths ...string) error {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	for _, path := range paths {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, http.NoBody)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
		_ = response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s: %s", request.URL, response.Status, body)
		}
	}
	return nil
}
