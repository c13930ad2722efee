// Package queue is a workqueue with two lanes, fairness between namespaces, and timers that can be dropped.
package queue

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
)

type key = types.NamespacedName

// A Queue hands each key to one worker at a time.
type Queue struct {
	work    *workqueue.Typed[key]
	order   *order
	retries workqueue.CounterMetric
	backoff workqueue.TypedRateLimiter[key]

	mu     sync.Mutex
	timers map[key]*time.Timer
}

// New returns a queue for so many workers. Its retries start at 10 ms and double, reaching their cap of a minute on the 14th.
func New(name string, workers int, metrics *Metrics) *Queue {
	order := newOrder(workers)
	return &Queue{
		work:    workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[key]{Name: name, MetricsProvider: provider{metrics}, Queue: order}),
		order:   order,
		retries: provider{metrics}.NewRetriesMetric(name),
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[key](10*time.Millisecond, time.Minute),
		timers:  map[key]*time.Timer{},
	}
}

// Add queues a key for which something has just happened.
func (q *Queue) Add(k key) {
	q.order.markLive(k)
	q.work.Add(k)
}

// AddBulk queues a key behind those that were added with Add.
func (q *Queue) AddBulk(k key) { q.work.Add(k) }

// After sets the key's one timer, and clears its failures. Zero sets none.
func (q *Queue) After(k key, delay time.Duration) {
	q.backoff.Forget(k)
	q.setTimer(k, delay)
}

// Retry sets the key's timer for longer with each failure in a row, but not beyond a positive limit.
func (q *Queue) Retry(k key, limit time.Duration) {
	q.retries.Inc()
	delay := q.backoff.When(k)
	if limit > 0 {
		delay = min(delay, limit)
	}
	q.setTimer(k, delay)
}

func (q *Queue) setTimer(k key, delay time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if timer := q.timers[k]; timer != nil {
		timer.Stop()
		delete(q.timers, k)
	}
	if delay > 0 {
		q.timers[k] = time.AfterFunc(delay, func() { q.Add(k) })
	}
}

// Work calls process for one key after another, until Stop. Several may run at once.
func (q *Queue) Work(process func(types.NamespacedName)) {
	for {
		k, stopped := q.work.Get()
		if stopped {
			return
		}
		process(k)
		q.order.finish(k)
		q.work.Done(k)
	}
}

// Stop ends the workers once the queue is empty.
func (q *Queue) Stop() {
	q.work.ShutDown()
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, timer := range q.timers {
		timer.Stop()
	}
}
