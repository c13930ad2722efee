package shard

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

const (
	// watchHeld is how long a watch must last to count as working.
	watchHeld = time.Second
	// watchPause spaces the lists of a kind that can be listed but not watched.
	watchPause = 5 * time.Second
	// maxSilence is three of the server's bookmarks. A watch from a version that the server has yet
	// to reach is as silent as one that a proxy has stalled.
	maxSilence = 3 * time.Minute
)

var errSilent = errors.New("the watch is silent")

// A follower is a mirror's source. Whoever answers at a cluster's address may have another history after any
// break, and need not refuse a version from the old one. So it has the cache list again instead of resuming.
type follower struct {
	source *informer.JSON
	cache  *informer.Cache
	// onBreak and onTrouble are those of MirrorOptions.
	onBreak, onTrouble func()

	mu      sync.Mutex
	streams map[string]*following
}

// following is the state of one namespace's list and watch.
type following struct {
	// version is the newest that has been seen.
	version uint64
	// brief counts the watches in a row that have ended at once, and watchErr says why once that is no accident.
	brief    int
	watchErr error
	troubled bool
}

func (f *follower) update(namespace string, change func(*following)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.streams[namespace] == nil {
		f.streams[namespace] = &following{}
	}
	change(f.streams[namespace])
}

// setTroubled tells of the first failure, and of the recovery.
func (f *follower) setTroubled(namespace string, troubled bool) {
	changed := false
	f.update(namespace, func(s *following) { changed, s.troubled = s.troubled != troubled, troubled })
	if changed {
		f.onTrouble()
	}
}

// failure says why a namespace, or with "" any, cannot be watched.
func (f *follower) failure(namespace string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.streams[namespace]; s != nil {
		return s.watchErr
	}
	for name, s := range f.streams {
		if s.watchErr != nil && (namespace == "" || name == "") {
			return s.watchErr
		}
	}
	return nil
}

// List implements informer.Source. A list of gained slots may be the first to meet a server that has gone back.
func (f *follower) List(ctx context.Context, namespace string, opts metav1.ListOptions, each func(informer.Item)) (metav1.ListMeta, error) {
	var seen uint64
	f.update(namespace, func(s *following) { seen = s.version })
	page, err := f.source.List(ctx, namespace, opts, each)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		f.onBreak()
		f.setTroubled(namespace, true)
	}
	if version, _ := strconv.ParseUint(page.ResourceVersion, 10, 64); err == nil && opts.Continue == "" {
		f.update(namespace, func(s *following) { s.version = version })
		if version < seen {
			f.cache.Relist()
		}
	}
	return page, err
}

// Watch implements informer.Source.
func (f *follower) Watch(ctx context.Context, namespace string, opts metav1.ListOptions, each func(watch.EventType, informer.Item)) error {
	began := time.Now()
	err := f.watch(ctx, namespace, opts, each)
	lasted := time.Since(began)
	ranOut := err == nil && lasted > time.Duration(*opts.TimeoutSeconds)*time.Second-watchHeld
	if errors.Is(ctx.Err(), context.Canceled) || ranOut && f.sameCluster(ctx, namespace) {
		return err
	}
	f.onBreak()
	if errors.Is(err, errSilent) {
		f.cache.Relist()
		return err
	}
	if err == nil {
		err = errors.New("the server ended the watch")
	}
	if lasted < watchHeld && f.noteBrief(namespace, err) {
		f.setTroubled(namespace, true)
		informer.Sleep(ctx, watchPause)
	}
	return apierrors.NewResourceExpired(fmt.Sprint("listing again: ", withoutURL(err)))
}

func (f *follower) watch(ctx context.Context, namespace string, opts metav1.ListOptions, each func(watch.EventType, informer.Item)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer silence.Stop()
	held := time.AfterFunc(watchHeld, func() {
		f.update(namespace, func(s *following) { s.brief, s.watchErr = 0, nil })
		f.setTroubled(namespace, false)
	})
	defer held.Stop()
	err := f.source.Watch(ctx, namespace, opts, func(kind watch.EventType, item informer.Item) {
		silence.Reset(maxSilence)
		f.update(namespace, func(s *following) { s.version = max(s.version, informer.Version(item.Object)) })
		each(kind, item)
	})
	if errors.Is(context.Cause(ctx), errSilent) {
		return errSilent
	}
	return err
}

func (f *follower) noteBrief(namespace string, err error) (again bool) {
	f.update(namespace, func(s *following) {
		if s.brief++; s.brief > 1 {
			s.watchErr, again = err, true
		}
	})
	return again
}

// sameCluster reads one cached object. An address can move to another cluster without breaking a watch.
func (f *follower) sameCluster(ctx context.Context, namespace string) bool {
	for _, entry := range f.cache.All() {
		if namespace == "" || entry.Object.GetNamespace() == namespace {
			item, err := f.source.Get(ctx, entry.Key())
			return err == nil && item.Object.GetUID() == entry.Object.GetUID() && informer.Version(item.Object) >= entry.Version
		}
	}
	return true
}

// withoutURL keeps a selector of hundreds of slots, and a version that changes with each try, out of a message.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
