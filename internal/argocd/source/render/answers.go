package render

import (
	"errors"
	"time"
)

// How long a worker waits for an answer that takes a request. Waiting for the destination costs less than starting
// again, since those questions come late in a render.
const (
	repositoryWait  = 50 * time.Millisecond
	destinationWait = 500 * time.Millisecond
)

var errSlowAnswer = errors.New("the answer is still on its way")

// answerer keeps a slow server from holding a worker. When an answer is late, the job gives its worker up, waits
// for the answer, and starts again.
type answerer struct {
	ask Ask
	// awaited holds what has been fetched, and is now answered without a request.
	awaited map[Question]bool
	late    chan Answer
}

func (p *answerer) answer(question Question) (Answer, error) {
	fetch, wait := question, destinationWait
	fetch.MaxBytes = 0
	switch question.Op {
	case Stat, Read:
		fetch, wait = Question{Origin: question.Origin}, repositoryWait
	case Download, SyncedRelease:
		wait = repositoryWait
	}
	if fetch == (Question{}) || question.Op == Variable || p.awaited[fetch] {
		return p.ask(question), nil
	}
	p.awaited[fetch] = true
	fetched := make(chan Answer, 1)
	go func() {
		question := question
		question.MaxBytes = 1 // nothing is read into memory yet: the job may give up its reservation meanwhile
		fetched <- p.ask(question)
	}()
	select {
	case <-fetched:
		return p.ask(question), nil
	case <-time.After(wait):
		p.late = fetched
		return Answer{}, errSlowAnswer
	}
}

// finish waits for a late answer.
func (p *answerer) finish() {
	if p.late != nil {
		<-p.late
		p.late = nil
	}
}
