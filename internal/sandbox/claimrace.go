package sandbox

import (
	"bytes"
	"io"
	"net/http"
	"os/exec"
	"strings"
)

// lostClaimRace says whether kcp refused a write because a permission claim changed during it.
// kcp labels an object for the claims in its cache and then checks the labels against that
// cache again, so any write can be refused just as a target is bound. Sent again, it passes.
func lostClaimRace(refusal string) bool {
	return strings.Contains(refusal, "metadata.labels[claimed.internal.apis.kcp.io/")
}

// claimRaceRetrier has client-go send a write again that lost that race.
type claimRaceRetrier struct{ next http.RoundTripper }

func (r claimRaceRetrier) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	refusal, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(refusal))
	if lostClaimRace(string(refusal)) {
		response.StatusCode = http.StatusTooManyRequests
		response.Header.Set("Retry-After", "0")
	}
	return response, nil
}

// outputPastClaimRace is output, for a command that is run again if it lost that race.
func outputPastClaimRace(command func() *exec.Cmd) (string, error) {
	stdout, err := output(command())
	if err != nil && lostClaimRace(err.Error()) {
		return output(command())
	}
	return stdout, err
}
