package harness

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
)

// Fetch returns the status code and the body of a GET.
func Fetch(t testing.TB, url string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	Check(t, err)
	response, err := http.DefaultClient.Do(request)
	Check(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	Check(t, err)
	return response.StatusCode, string(body)
}

// Samples holds values by series, written as the server writes them.
type Samples map[string]float64

// Scrape returns what a hub or a syncer serves about Landfall, its queues and its process.
func Scrape(t testing.TB, daemon *sandbox.Daemon) Samples {
	t.Helper()
	_, body := Fetch(t, daemon.URL+"/metrics")
	found := Samples{}
	for line := range strings.Lines(body) {
		if family, _, _ := strings.Cut(line, "_"); family == "landfall" || family == "workqueue" || family == "process" {
			series, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			value, err := strconv.ParseFloat(text, 64)
			Check(t, err)
			found[series] = value
		}
	}
	return found
}
