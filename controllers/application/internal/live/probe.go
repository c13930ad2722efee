package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/flotilla-dev/flotilla/shard"
)

const (
	probeTimeout = 5 * time.Second
	// probeAfter is how long a request may go unanswered before the cluster is probed.
	probeAfter = 5 * time.Second
	// restartGrace covers the pause after the last probe that failed, and the lists that follow the first that does not.
	restartGrace = 30 * time.Second
)

// ErrUnreachable means that a cluster does not answer. The Application is woken when it does again.
var ErrUnreachable = errors.New("the destination cluster cannot be reached")

// connection knows whether a cluster answers, so that no worker waits on one that does not.
type connection struct {
	mu      sync.Mutex
	version string
	err     error
	probing bool
	// lastCause is why the last probe failed, and silentAt when one last got no answer at all.
	lastCause string
	silentAt  time.Time
}

func (p *connection) read() (version string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.version, p.err
}

// note takes a probe's outcome. A new cause must be met twice in a row, since each is a write to every Application.
func (p *connection) note(server, version string, cause error) (changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasDown := errors.Is(p.err, ErrUnreachable)
	if cause == nil {
		changed = p.err != nil
		p.version, p.err, p.probing, p.lastCause = version, nil, false, ""
		return changed
	}
	if status := apierrors.APIStatus(nil); !errors.As(cause, &status) {
		p.silentAt = time.Now()
	}
	text := stableCause(cause).Error()
	err := fmt.Errorf("%w: %s: %s", ErrUnreachable, server, text)
	if changed = !wasDown || (text == p.lastCause && err.Error() != p.err.Error()); changed {
		p.err = err
	}
	p.lastCause = text
	return changed
}

// stableCause drops what differs between two tries that fail for one reason: the URL's query, and the local port.
func stableCause(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[net.Error](err); ok && failed.Timeout() {
		return errors.New("there was no answer in time")
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		if lookup, ok := errors.AsType[*net.DNSError](failed); ok && !lookup.IsNotFound {
			return fmt.Errorf("the name %s cannot be looked up", lookup.Name)
		}
		return failed.Err
	}
	return err
}

// probingTransport starts a probe when a request gets no answer, or none for a while. Only the probe marks a cluster as down.
type probingTransport struct {
	next    http.RoundTripper
	cluster *cluster
}

func (w probingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	defer time.AfterFunc(probeAfter, w.cluster.probe).Stop()
	response, err := w.next.RoundTrip(request)
	if err != nil && !shard.Interrupted(request.Context(), err) {
		w.cluster.probe()
	}
	countRequest(request, response)
	return response, err
}

// probe asks for the cluster's version in the background, until it answers.
func (c *cluster) probe() {
	c.connection.mu.Lock()
	defer c.connection.mu.Unlock()
	if c.connection.probing {
		return
	}
	c.connection.probing = true
	c.tasks.Go(c.ctx, func(ctx context.Context) {
		for pause := 250 * time.Millisecond; !c.askVersion(ctx); pause = min(2*pause, 10*time.Second) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	})
}

func (c *cluster) askVersion(ctx context.Context) (answered bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var running string
	info, err := c.discovery.ServerVersionWithContext(ctx)
	if err == nil {
		running = plainVersion(info.GitVersion)
	}
	if err == nil && errors.Is(c.lastProbe(), ErrUnreachable) {
		// It may be another cluster now. Nobody may read the old one's objects in between.
		c.catalog.expire()
		c.mirrors.relist()
	}
	if c.connection.note(c.Server, running, err) {
		c.subscribers.wakeAll()
	}
	return err == nil
}

func (c *cluster) lastProbe() error {
	_, err := c.connection.read()
	return err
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
	return c.lastProbe()
}

// restarting reports that the fleet's own cluster is down or has just come back. What its mirrors
// say then is about to be out of date, and is not worth two writes to every Application.
func (c *cluster) restarting() bool {
	c.connection.mu.Lock()
	defer c.connection.mu.Unlock()
	return c.home() && time.Since(c.connection.silentAt) < restartGrace
}
