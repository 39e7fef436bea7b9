package fairqueue

import "k8s.io/client-go/util/workqueue"

// meter is a client-go queue that follows a Queue step by step. That is the only
// way to the workqueue metrics, whose provider controller-runtime does not export.
type meter[T comparable] struct {
	*workqueue.Typed[T]
	order *chosenOrder[T]
}

func newMeter[T comparable](name string) *meter[T] {
	order := &chosenOrder[T]{}
	return &meter[T]{workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Name: name, Queue: order}), order}
}

// start is Get for one item, which must be waiting.
func (m *meter[T]) start(item T) {
	m.order.next = item
	m.Get()
}

// chosenOrder is a workqueue.Queue that stores nothing, and is told what to pop.
type chosenOrder[T comparable] struct {
	next   T
	length int
}

func (o *chosenOrder[T]) Touch(T)  {}
func (o *chosenOrder[T]) Push(T)   { o.length++ }
func (o *chosenOrder[T]) Len() int { return o.length }
func (o *chosenOrder[T]) Pop() T   { o.length--; return o.next }
