package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
)

const (
	probeTimeout = 5 * time.Second
	// laneWidth is how many workers of one queue a remote cluster may occupy.
	laneWidth = 8
)

// ErrUnreachable means that a cluster does not answer. The Application is woken when it does again.
var ErrUnreachable = errors.New("the destination cluster cannot be reached")

// pulse knows whether a cluster answers, so that no worker waits on one that does not.
type pulse struct {
	mu      sync.Mutex
	version string
	err     error
	probing bool
}

func (p *pulse) read() (version string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.version, p.err
}

// watchdog starts a probe when a request gets no answer. One failure alone does not condemn a cluster.
type watchdog struct {
	next    http.RoundTripper
	cluster *cluster
}

func (w watchdog) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err != nil && !shard.Interrupted(request.Context(), err) {
		w.cluster.probe()
	}
	countRequest(request, response)
	return response, err
}

// probe asks for the cluster's version in the background, until it answers.
func (c *cluster) probe() {
	c.pulse.mu.Lock()
	defer c.pulse.mu.Unlock()
	if c.pulse.probing {
		return
	}
	c.pulse.probing = true
	go func() {
		for pause := 250 * time.Millisecond; !c.ask(); pause = min(2*pause, 10*time.Second) {
			select {
			case <-c.ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	}()
}

func (c *cluster) ask() (answered bool) {
	ctx, cancel := context.WithTimeout(c.ctx, probeTimeout)
	defer cancel()
	info, err := c.discovery.ServerVersionWithContext(ctx)

	p := &c.pulse
	p.mu.Lock()
	was := p.err
	switch {
	case err == nil:
		p.version, p.err, p.probing = plainVersion(info.GitVersion), nil, false
	case !errors.Is(was, ErrUnreachable):
		// The first cause is kept: each new wording would be a write to every Application.
		p.err = fmt.Errorf("%w: %s: %s", ErrUnreachable, c.Server, err.Error())
	}
	changed := (was == nil) != (err == nil) || errors.Is(was, ErrPending)
	p.mu.Unlock()
	if changed {
		c.audience.wakeAll()
	}
	return err == nil
}

// plainVersion drops a provider's suffix, which a chart's version range would take for a pre-release.
func plainVersion(gitVersion string) string {
	if parsed, err := version.ParseGeneric(gitVersion); err == nil {
		return parsed.String()
	}
	return gitVersion
}

// reachable never doubts the fleet's own cluster: while that is down, no status can be written anyway.
func (c *cluster) reachable() error {
	if c.home() {
		return nil
	}
	_, err := c.pulse.read()
	return err
}

// A Lane is a queue's share of a cluster.
type Lane int

// The lanes.
const (
	Refreshes Lane = iota
	Operations
)

// lane bounds the workers that one cluster can hold up before it is known to be down.
type lane struct {
	mu      sync.Mutex
	inside  int
	waiting []client.ObjectKey
}

func (l *lane) enter(key client.ObjectKey) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inside < laneWidth {
		l.inside++
		return true
	}
	if !slices.Contains(l.waiting, key) {
		l.waiting = append(l.waiting, key)
	}
	return false
}

// leave returns who should try next: as many as there is room for, since some will have lost interest.
func (l *lane) leave() []client.ObjectKey {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inside--
	next := l.waiting[:min(len(l.waiting), laneWidth-l.inside)]
	l.waiting = l.waiting[len(next):]
	return next
}
