package application

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/act"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/children"
)

// tend labels live objects that no watch covers, and releases hooks that no operation is left to release.
func (f *refresh) tend(ctx context.Context, c report.Comparison) {
	if f.session.Backfill(ctx, c.Items, sync.OnceValue(func() bool { return f.stillServed(ctx) })) {
		f.within(time.Second)
	}
	f.declareShared(ctx, c.Items)
	if argocd.Busy(f.app) {
		return
	}
	for _, item := range c.Items {
		if !item.Hook || !decide.Held(item.Live) || !f.subject.Owns(item.Live) {
			continue
		}
		// If an operation has begun since this visit did, the hook in hand might be its own.
		if children.ParentUnchanged(ctx, f.client, f.stored) != nil {
			continue
		}
		if hook := decide.LeftHook(item); act.Dismiss(ctx, f.session, hook, decide.Late(f.app, item.Live) && hook.Deletion().Allowed()) != nil {
			f.within(recheck)
		}
	}
}

// stillServed confirms that the Application has not been released. That takes the labels off its objects, and the news
// of it may arrive later than theirs.
func (f *refresh) stillServed(ctx context.Context) bool {
	var now v1alpha1.Application
	return f.client.Get(ctx, client.ObjectKeyFromObject(f.app), &now) == nil && f.opts.serves(&now)
}
