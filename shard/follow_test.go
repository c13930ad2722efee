package shard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// An address serves one object. Like an API server, it accepts a watch from any version, and ends it when its time is up.
type address struct {
	mu                        sync.Mutex
	uid                       string
	version, lists            int
	noBookmarks, forbidsWatch bool
	// breakWatch ends the open watch.
	breakWatch func(error) error
}

func (a *address) change(edit func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit()
}

func (a *address) RoundTrip(r *http.Request) (*http.Response, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	object := fmt.Sprintf(`{"metadata":{"name":"a","uid":%q,"resourceVersion":"%d","labels":{"slot":"1"}}}`, a.uid, a.version)
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(object))}
	switch query := r.URL.Query(); {
	case strings.HasSuffix(r.URL.Path, "/a"):
	case !query.Has("watch"):
		a.lists++
		response.Body = io.NopCloser(strings.NewReader(fmt.Sprintf(`{"metadata":{"resourceVersion":"%d"},"items":[%s]}`, a.version, object)))
	case a.forbidsWatch:
		response.StatusCode = http.StatusForbidden
	default:
		body, stream := io.Pipe()
		response.Body, a.breakWatch = body, stream.CloseWithError
		limit, _ := time.ParseDuration(query.Get("timeoutSeconds") + "s")
		go a.stream(r.Context(), stream, limit, query.Get("resourceVersion"))
	}
	return response, nil
}

func (a *address) stream(ctx context.Context, out *io.PipeWriter, limit time.Duration, version string) {
	for end := time.After(limit); ; {
		select {
		case <-ctx.Done():
			_ = out.CloseWithError(ctx.Err())
			return
		case <-end:
			_ = out.Close()
			return
		case <-time.After(time.Minute):
		}
		quiet := false
		if a.change(func() { quiet = a.noBookmarks }); !quiet {
			_, _ = fmt.Fprintf(out, `{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":%q}}}`, version)
		}
	}
}

func startFollowing(t *testing.T) (*address, *follower) {
	a := &address{uid: "old", version: 500}
	source, err := informer.NewJSON(&rest.Config{Host: "http://cluster.invalid"}, &http.Client{Transport: a}, schema.GroupVersionResource{Version: "v1", Resource: "things"}, &unstructured.Unstructured{Object: map[string]any{}})
	if err != nil {
		t.Fatal(err)
	}
	f := &follower{source: source, onBreak: func() {}, onTrouble: func() {}, streams: map[string]*following{}}
	f.cache = informer.New(informer.Config{Source: f, SlotLabel: "slot", OnEvent: func() {}})
	f.cache.SetSlots(slots.Full())
	go f.cache.Run(t.Context())
	time.Sleep(10 * time.Second)
	return a, f
}

func TestAMirrorFindsARebuiltCluster(t *testing.T) {
	for name, c := range map[string]struct {
		version int
		then    func(*address)
		within  time.Duration
	}{
		"its watch is cut":                {5, func(a *address) { _ = a.breakWatch(io.ErrUnexpectedEOF) }, time.Second},
		"its watch is closed":             {900, func(a *address) { _ = a.breakWatch(nil) }, time.Second},
		"its watch falls silent":          {5, func(a *address) { a.noBookmarks = true }, maxSilence},
		"the old one goes on to its time": {900, func(*address) {}, 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, f := startFollowing(t)
				a.change(func() {
					a.uid, a.version = "new", c.version
					c.then(a)
				})
				time.Sleep(c.within)
				if uid := f.cache.Get(client.ObjectKey{Name: "a"}).Object.GetUID(); uid != "new" {
					t.Errorf("it still shows the %s object", uid)
				}
			})
		})
	}
}

func TestAMirrorListsOnlyOnceWhileAllIsWell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, _ := startFollowing(t)
		time.Sleep(time.Hour)
		a.change(func() {
			if a.lists != 1 {
				t.Errorf("it has listed %d times", a.lists)
			}
		})
	})
}

func TestAMirrorSaysThatItCannotWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, f := startFollowing(t)
		a.change(func() {
			a.forbidsWatch = true
			_ = a.breakWatch(errors.New("cut"))
		})
		for range 60 {
			if time.Sleep(time.Second); f.failure("") == nil {
				t.Fatal("it claims to follow")
			}
		}
		a.change(func() {
			if a.forbidsWatch = false; a.lists > 20 {
				t.Errorf("it has listed %d times in a minute", a.lists)
			}
		})
		if time.Sleep(watchPause + 2*watchHeld); f.failure("") != nil {
			t.Errorf("it has not recovered: %v", f.failure(""))
		}
	})
}
