package cluster

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/requests"
)

// Whatever the lengths of its lines, an answer is the end of what was asked for, and says if it is not all of that.
func TestReadLogGivesTheEnd(t *testing.T) {
	var lines []string
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tail, _ := strconv.Atoi(r.URL.Query().Get("tailLines"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limitBytes"))
		text := strings.Join(lines[max(len(lines)-tail, 0):], "")
		fmt.Fprint(w, text[:min(len(text), limit)])
	}))
	defer node.Close()
	client, err := New(&rest.Config{Host: node.URL}, "")
	if err != nil {
		t.Fatal(err)
	}

	const limit = requests.MaxLogBytes
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := [][2]int{{20, 10}, {requests.MaxLogLines + 5, 1}, {600, 20_000}}[seed%3]
		lines = make([]string, size[0])
		for i := range lines {
			lines[i] = time.Unix(0, int64(i+1)).UTC().Format(time.RFC3339Nano) + " " + strings.Repeat("x", random.IntN(size[1])) + "\n"
		}
		log, spec, first := requests.Log{LogCursor: api.LogCursor{Pod: "web"}}, api.LogRequestSpec{}, 0
		switch some := []int{0, 3, len(lines) - 1}[random.IntN(3)]; seed / 3 % 3 {
		case 1:
			spec.TailLines, first = new(int64(some)), len(lines)-some
		case 2:
			log.UnixNano, first = int64(len(lines)-some), len(lines)-some
		}
		got, err := client.ReadLog(t.Context(), "shop", log, spec, limit)
		asked, text := strings.Join(lines[first:], ""), string(got.Text)
		if err != nil || !strings.HasSuffix("\n"+asked, "\n"+text) || len(text) > limit || got.Cut != (text != asked) || got.UnixNano != int64(len(lines)) || got.Cut && len(text) < limit/4 {
			t.Errorf("seed %d: got %d of %d bytes up to line %d of %d, cut %t: %v", seed, len(text), len(asked), got.UnixNano, len(lines), got.Cut, err)
		}
	}

	const failure = "unable to retrieve container logs for containerd://0123"
	for _, lines = range [][]string{{failure}, {"2026-01-01T00:00:00Z text\n", failure}} {
		got, err := client.ReadLog(t.Context(), "shop", requests.Log{LogCursor: api.LogCursor{Pod: "web"}}, api.LogRequestSpec{}, limit)
		if err != nil || got.Problem != failure || string(got.Text) != strings.Join(lines[:len(lines)-1], "") {
			t.Errorf("got the text %q and the problem %q, want the kubelet's error as the problem: %v", got.Text, got.Problem, err)
		}
	}
}
