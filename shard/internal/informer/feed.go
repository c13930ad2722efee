package informer

import (
	"context"
	"time"

	"go.uber.org/zap"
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
	Logger *zap.Logger

	version uint64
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

// Run reports changes until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	pause := newPause()
	for ctx.Err() == nil {
		err := follow(ctx, f.Source, position{namespace: f.Namespace, version: f.version}, func(kind watch.EventType, item Item) {
			f.version = Version(item.Object)
			if kind != watch.Bookmark {
				f.OnChange(item.Object, kind == watch.Deleted)
			}
		})
		if expired(err) {
			if err = f.Open(ctx); err == nil {
				f.OnGap()
			}
		}
		if err == nil {
			pause = newPause()
		} else if ctx.Err() == nil {
			f.Logger.Warn("cannot watch; trying again", zap.Error(err))
			Sleep(ctx, pause.Step())
		}
	}
}
