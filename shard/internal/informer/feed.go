package informer

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Feed reports a kind's changes from now on, and keeps nothing.
type Feed struct {
	Source    Source
	Namespace string
	OnChange  func(object client.Object, deleted bool)
	// OnGap is called when changes may have been missed. All later ones will be reported.
	OnGap  func()
	Logger logr.Logger

	version uint64

	mu sync.Mutex
	// interrupt ends the watch under way. After Reopen, version means nothing.
	interrupt context.CancelFunc
	reopen    bool
}

// Open fixes the point after which Run reports changes.
func (f *Feed) Open(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	page, err := f.Source.List(ctx, f.Namespace, metav1.ListOptions{Limit: 1}, func(Item) {})
	if err == nil {
		f.version = parseVersion(page.ResourceVersion)
	}
	return err
}

// Reopen starts again from now. It is for a server whose history may have been replaced.
func (f *Feed) Reopen() {
	f.OnGap()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reopen = true; f.interrupt != nil {
		f.interrupt()
	}
}

// Run reports changes until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	retry, gap := retrier{log: f.Logger.WithValues("namespace", f.Namespace)}, false
	for ctx.Err() == nil {
		running, stop := context.WithCancel(ctx)
		f.mu.Lock()
		gap, f.reopen, f.interrupt = gap || f.reopen, false, stop
		f.mu.Unlock()
		var err error
		if !gap {
			err = follow(running, f.Source, position{namespace: f.Namespace, version: f.version}, f.report)
			gap = expired(err)
		}
		if gap {
			if err = f.Open(running); err == nil {
				gap = false
				f.OnGap()
			}
		}
		if err == nil {
			retry.succeeded()
		} else if running.Err() == nil {
			retry.failed(running, err)
		}
		stop()
	}
}

func (f *Feed) report(kind watch.EventType, item Item) {
	f.version = Version(item.Object)
	if kind != watch.Bookmark {
		f.OnChange(item.Object, kind == watch.Deleted)
	}
}
