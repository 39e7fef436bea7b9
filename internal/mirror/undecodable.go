package mirror

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

// tooDeep is how encoding/json refuses a document, in kcp or here. Only this text
// tells an event that cannot be decoded from a connection that is lost.
const tooDeep = "exceeded max depth"

// onUndecodable passes a watch on, and calls notify before an error that one object has caused.
func onUndecodable(w watch.Interface, notify func()) watch.Interface {
	events := make(chan watch.Event)
	proxy := watch.NewProxyWatcher(events)
	go func() {
		<-proxy.StopChan()
		w.Stop()
	}()
	go func() {
		defer close(events)
		for event := range w.ResultChan() {
			if event.Type == watch.Error && strings.Contains(apierrors.FromObject(event.Object).Error(), tooDeep) {
				notify()
			}
			select {
			case events <- event:
			case <-proxy.StopChan():
			}
		}
	}()
	return proxy
}
