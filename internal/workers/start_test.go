package workers_test

import (
	"testing"

	"github.com/landfall-project/landfall/internal/workers"
)

func TestStartedCallRunsBesideItsCaller(t *testing.T) {
	answers := make(chan int)
	wait := workers.Start(func() (int, error) { return <-answers, nil })
	answers <- 7
	if got, err := wait(); got != 7 || err != nil {
		t.Errorf("got %d and %v", got, err)
	}
}

func TestPanicOfAStartedCallIsItsError(t *testing.T) {
	if _, err := workers.Start(func() (int, error) { panic("broken") })(); err == nil || err.Error() != "panic: broken" {
		t.Errorf("got %v", err)
	}
}
