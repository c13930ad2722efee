package queue

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func newQueue() *Queue { return New("test", 8, NewMetrics(nil)) }

func TestOrder(t *testing.T) {
	// A key is a namespace's letter and a name. A star adds it in bulk.
	for added, want := range map[string]string{
		"a1 a2 a1":               "a1 a2",
		"a1 a2 a3 b1 c1 b2":      "a1 b1 c1 a2 b2 a3",
		"*a1 *a2 a3":             "a3 a1 a2",
		"*a1 *a2 a2":             "a2 a1",
		"a1 *a1 *a2 a3":          "a1 a3 a2",
		"*a1 *a2 a3 a4 a5 a6 a7": "a3 a4 a5 a1 a6 a7 a2",
	} {
		q := newQueue()
		for word := range strings.FieldsSeq(added) {
			if name, bulk := strings.CutPrefix(word, "*"); bulk {
				q.AddBulk(key{Namespace: name[:1], Name: name})
			} else {
				q.Add(key{Namespace: name[:1], Name: name})
			}
		}
		q.Stop()
		var got []string
		q.Work(func(k key) { got = append(got, k.Name) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s came out as %v, want %s", added, got, want)
		}
	}
}

func TestSlowNamespacesLeaveWorkersForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, served := newQueue(), make(chan key)
		defer q.Stop()
		for range 8 {
			go q.Work(func(k key) {
				if k.Namespace == "quick" {
					served <- k
					return
				}
				<-t.Context().Done()
			})
		}
		for _, namespace := range []string{"slow", "slower", "quick"} {
			for i := range 20 {
				q.Add(key{Namespace: namespace, Name: strconv.Itoa(i)})
			}
			synctest.Wait()
		}
		for range 20 {
			select {
			case <-served:
			case <-time.After(time.Minute):
				t.Fatal("the slow namespaces have taken every worker")
			}
		}
	})
}

func TestTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, k, served := newQueue(), key{Name: "k"}, make(chan time.Time)
		defer q.Stop()
		go q.Work(func(key) { served <- time.Now() })
		expect := func(want time.Duration) {
			t.Helper()
			if start := time.Now(); (<-served).Sub(start) != want {
				t.Fatalf("served after %s, want %s", time.Since(start), want)
			}
		}
		for failure := range 16 {
			q.Retry(k, 0)
			expect(min(10*time.Millisecond<<failure, time.Minute))
		}
		q.Retry(k, time.Second)
		expect(time.Second)

		q.After(k, time.Second)
		q.After(k, time.Hour)
		expect(time.Hour)
		q.Retry(k, 0)
		expect(10 * time.Millisecond)

		q.After(k, time.Second)
		q.After(k, 0)
		select {
		case <-served:
			t.Fatal("a dropped timer fired")
		case <-time.After(time.Hour):
		}
	})
}
