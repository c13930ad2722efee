package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/internal/limit"
)

const (
	maxAnswer = 4 << 20
	// smallAnswer is read without asking for room.
	smallAnswer = 64 << 10
	// defaultBudget serves a replica that has no memory limit. The costliest answer fits into it.
	defaultBudget = 384 << 20

	// perHost is how many requests a replica has under way to one host, and perNamespace how many of them one namespace has.
	perHost      = 16
	perNamespace = 8
	// Answers that are not small are received, and wait for their share of the budget, in this many buffers.
	buffers, buffersPerNamespace, buffersPerHost = 8, 4, 2
)

var errTooLong = fmt.Errorf("the answer is longer than the limit of %d bytes", maxAnswer)

// limits are what all the measurements of a replica share.
type limits struct {
	memory            *limit.Memory
	hosts, namespaces *limit.Semaphores

	buffers, namespaceBuffers, hostBuffers *limit.Semaphores
}

func newLimits(memory *limit.Memory) *limits {
	if memory == nil || memory.Size() == math.MaxInt64 {
		memory = limit.NewMemory(defaultBudget)
	}
	return &limits{
		memory: memory, hosts: limit.NewSemaphores(perHost), namespaces: limit.NewSemaphores(perNamespace),
		buffers: limit.NewSemaphores(buffers), namespaceBuffers: limit.NewSemaphores(buffersPerNamespace), hostBuffers: limit.NewSemaphores(buffersPerHost),
	}
}

// An exchange is the requests of one measurement, one after another. Only the time that servers take counts against its
// timeout, as waiting for a turn or for memory says nothing about a release. It holds memory for its latest answer, and
// none while a server keeps it waiting.
type exchange struct {
	*limits
	namespace      string
	timeout, spent time.Duration
	unreserve      func()
}

// reserve replaces the exchange's share of the budget.
func (x *exchange) reserve(ctx context.Context, bytes int64) (err error) {
	x.release()
	x.unreserve, err = x.memory.Reserve(ctx, x.namespace, bytes)
	return err
}

func (x *exchange) release() {
	if x.unreserve != nil {
		x.unreserve()
		x.unreserve = nil
	}
}

// roundTrip returns an answer that has been read whole, once there is memory to decode and to judge it.
func (x *exchange) roundTrip(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	x.release()
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	host := strings.ToLower(request.URL.Host)
	leave, err := enter(ctx, turn{x.namespaces, x.namespace + "/" + host}, turn{x.hosts, host})
	if err != nil {
		return nil, err
	}
	defer leave()

	var response *http.Response
	var body bytes.Buffer
	err = x.timed(cancel, func() (err error) {
		if response, err = transport.RoundTrip(request.WithContext(ctx)); err == nil { //nolint:bodyclose // closed below
			_, err = body.ReadFrom(io.LimitReader(response.Body, smallAnswer))
		}
		return err
	})
	if response != nil {
		defer response.Body.Close()
	}
	if err != nil {
		return nil, err
	}
	if body.Len() == smallAnswer {
		leave, err := enter(ctx, turn{x.hostBuffers, host}, turn{x.namespaceBuffers, x.namespace}, turn{x.buffers, ""})
		if err != nil {
			return nil, err
		}
		defer leave()
		if err := x.timed(cancel, func() error { return readRest(&body, response.Body) }); err != nil {
			return nil, err
		}
	}
	if err := x.reserve(ctx, decodedSize(body.Bytes())+evaluationMemory); err != nil {
		return nil, err
	}
	answer := *response
	answer.Body = io.NopCloser(&body)
	return &answer, nil
}

func readRest(body *bytes.Buffer, from io.Reader) error {
	_, err := body.ReadFrom(io.LimitReader(from, maxAnswer-smallAnswer+1))
	if body.Len() > maxAnswer {
		return errTooLong
	}
	return err
}

// timed waits for a server, and calls cancel when the timeout is used up.
func (x *exchange) timed(cancel func(), wait func() error) error {
	start, timer := time.Now(), time.AfterFunc(x.timeout-x.spent, cancel)
	err := wait()
	x.spent += time.Since(start)
	if !timer.Stop() {
		return errors.New("timed out")
	}
	return err
}

func (x *exchange) timedOut() bool { return x.spent >= x.timeout }

// A turn is a place in one of the lanes.
type turn struct {
	lanes *limit.Semaphores
	name  string
}

// enter takes turns from the narrowest lane to the widest, so that those who share a narrow one never fill a wide one.
func enter(ctx context.Context, turns ...turn) (leave func(), _ error) {
	var taken []func()
	leave = func() {
		for _, leaveOne := range taken {
			leaveOne()
		}
	}
	for _, t := range turns {
		leaveOne, err := t.lanes.Acquire(ctx, t.name)
		if err != nil {
			leave()
			return nil, err
		}
		taken = append(taken, leaveOne)
	}
	return leave, nil
}

// decodedSize is the most memory that JSON takes, with its copies, once it is decoded. Small objects take over 50 times their text.
func decodedSize[T string | []byte](text T) int64 {
	const copies, object, member, value = 4, 336, 64, 48
	size, quoted := copies*int64(len(text)), false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{':
			size += object
		case c == ':':
			size += member
		case c == ',' || c == '[':
			size += value
		}
	}
	return size
}
