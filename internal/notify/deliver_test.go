package notify

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

var (
	start = time.Unix(1e9, 0)
	chat  = Destination{Service: "chat"}
)

func sends(p plan.Plan[Status]) (ids []uint32) {
	for _, action := range p.Actions {
		if send, ok := action.Change.(Send); ok {
			ids = append(ids, send.Message.ID)
		}
	}
	return ids
}

// stored observes what a plan has stored.
func stored(p plan.Plan[Status]) Observed {
	o := Observed{Configs: Configs{{}}}
	o.Load(p.Status.Annotations(), p.Status.Outbox)
	return o
}

func TestAFailedMessageKeepsItsPlaceForAWhile(t *testing.T) {
	for _, c := range []struct {
		lastTry, now time.Duration
		want         string
	}{
		{0, time.Second, "[] 2 1s"},
		{0, minRetry, "[1] 2 1m0s"}, // it stays while it is sent
		{8 * time.Minute, 9 * time.Minute, "[] 2 1m0s"},
		{time.Hour, time.Hour, "[2] 2 1m0s"},
		{giveUpAfter, giveUpAfter, "[2] 1 1m0s"},
	} {
		failed := Message{ID: 1, To: chat, Reason: "RolloutAborted", Warning: true, FailingSince: start}
		p := Deliver(Observed{
			Outbox:   Outbox{failed, {ID: 2, To: chat, Reason: "RolloutUpdated"}},
			Finished: map[Try]Outcome{{failed.key(), start.Add(c.lastTry)}: {Err: errors.New("refused"), Retry: true}},
		}, nil, start.Add(c.lastTry))
		if c.lastTry == time.Hour && p.Status.Outbox[0].retryAt != start.Add(time.Hour+maxRetry) {
			t.Errorf("the next try is at %s", p.Status.Outbox[0].retryAt)
		}
		p = Deliver(stored(p), nil, start.Add(c.now))
		if got := fmt.Sprint(sends(p), len(p.Status.Outbox), p.Again); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAFullOutboxKeepsItsWarnings(t *testing.T) {
	outbox := Outbox{{Reason: "RolloutAborted", Warning: true}}
	for i := range MaxWaiting + 1 {
		outbox = append(outbox, Message{ID: uint32(i), Reason: "RolloutUpdated"})
	}
	if kept, dropped := outbox.trim(); len(kept) != MaxWaiting || !kept[0].Warning || kept[1].ID != 2 || len(dropped) != 2 {
		t.Errorf("kept %d, from %+v on, and dropped %d", len(kept), kept[0], len(dropped))
	}
}

func TestAMessageWithoutAnAnswerIsTriedAgain(t *testing.T) {
	m := Message{ID: 1, To: chat}
	p := Deliver(Observed{Configs: Configs{{}}}, []Message{m}, start)
	try := Try{m.key(), start}
	for _, c := range []struct {
		now  time.Duration
		late *Outcome
		want string
	}{
		{time.Second, nil, "[] 1 0 59s"},
		{sendTimeout, nil, "[] 1 1 2s"},
		{sendTimeout + time.Second, nil, "[] 1 0 1s"},
		{sendTimeout + time.Second, &Outcome{Err: errors.New("refused"), Took: sendTimeout + time.Second}, "[] 1 0 1s"},
		{sendTimeout + minRetry, nil, "[1] 1 0 1m0s"},
		{2 * sendTimeout, &Outcome{Took: 2 * sendTimeout}, "[] 0 1 0s"}, // a late answer ends the tries
	} {
		o := stored(p)
		if o.Running = sets.New(try); c.late != nil {
			o.Running, o.Finished = nil, map[Try]Outcome{try: *c.late}
		}
		p = Deliver(o, nil, start.Add(c.now))
		if got := fmt.Sprint(sends(p), len(p.Status.Outbox), len(p.Status.Outcomes), p.Again); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAFullServiceHoldsUpNoOther(t *testing.T) {
	var outbox Outbox
	for i := range MaxSending {
		outbox = append(outbox, Message{To: Destination{Service: "slow", Recipient: fmt.Sprint(i)}})
	}
	o := Observed{Configs: Configs{{Services: map[string]int{"slow": 1, "quick": 0}}}, Outbox: append(outbox, Message{ID: 7, To: Destination{Service: "quick"}})}
	p := Deliver(o, nil, start)
	if ready := sends(p); len(ready) != MaxSending || p.Again != time.Second || ready[len(ready)-1] != 7 {
		t.Errorf("%d are ready, and the next look is in %s", len(ready), p.Again)
	}
}

func TestAStoredOutboxIsStoredAgainUnchanged(t *testing.T) {
	const text = `[{"id":7,"trigger":"on-t","condition":1,"to":{"service":"chat","recipient":"a"},"own":true,"reason":"R","warning":true,"step":0,` +
		`"about":{"revision":"2","hash":"h"},"failingSince":"2001-09-09T01:46:40Z"}]`
	if got := decodeOutbox(text, nil).encode(); got != text {
		t.Error(got)
	}
}
