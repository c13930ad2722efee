// Package decide holds the decisions of the ImageStream controller, as pure functions of what was observed.
package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	openshift "github.com/openshift/api/image/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// firstRetry doubles with each failed import, up to the interval of scheduled ones.
const firstRetry = 5 * time.Second

const (
	// ReasonForbidden is the failure of a copy from a namespace that does not allow it.
	ReasonForbidden = "Forbidden"
	// accessRetry is how often that is tried again, as a new RoleBinding wakes no stream.
	accessRetry = 30 * time.Second
)

// Observed is all that a decision reads.
type Observed struct {
	Stream   *isv1.ImageStream
	Interval time.Duration // between scheduled imports
	History  int           // items kept for each tag

	// What Wanted asked for: every copy, and the fetches that have ended.
	Fetched map[Fetch]Result
	Copied  map[Copy]Result
}

// Fetch is one attempt to ask a registry. No two attempts are equal, so an answer can never serve a later one.
type Fetch struct {
	Remote
	Attempt string
}

// Result is what a fetch or a copy found.
type Result struct {
	PullSpec, Digest string
	Tags             []string
	Failure          *Failure
}

// Failure is why a tag has no new image. It holds no credential.
type Failure struct{ Reason, Message string }

// Plan is the stream's next status, and when to look again.
type Plan struct {
	Status isv1.ImageStreamStatus
	Events []events.Event // of failures that are new
	// Images is the value for imagetag.AnnotationImages, or "" for none.
	Images string
	Again  time.Duration
}

type pass struct {
	Observed
	Plan
	now      time.Time
	requests map[string]string
}

func newPass(o Observed, now time.Time) *pass {
	requests, _ := o.Stream.Requests() // problems reports the error
	p := &pass{Observed: o, now: now, Plan: Plan{Status: *o.Stream.Status.DeepCopy()}, requests: requests}
	p.Images = o.Stream.Annotations[imagetag.AnnotationImages]
	p.takeImages()
	return p
}

// Wanted returns what has to be looked up for the tags that are due.
func Wanted(o Observed, now time.Time) (fetches []Fetch, copies []Copy) {
	if problems(o.Stream) != "" {
		return nil, nil
	}
	p := newPass(o, now)
	for _, t := range tagsOf(o.Stream) {
		switch {
		case !p.due(t):
		case t.remote != nil:
			fetches = append(fetches, p.fetch(t))
		case t.copy != nil:
			copies = append(copies, *t.copy)
		}
	}
	return fetches, copies
}

// Decide records what has been found.
func Decide(o Observed, now time.Time) Plan {
	p := newPass(o, now)
	p.Status.ObservedGeneration = o.Stream.Generation
	invalid := problems(o.Stream)
	p.streamCondition(isv1.ConditionInvalidSpec, metav1.ConditionTrue, "InvalidSpec", invalid)
	if invalid != "" {
		return p.Plan
	}
	tags := tagsOf(o.Stream)
	p.Status.Imports = nil
	for _, t := range tags {
		if record := p.resolve(t); record != nil {
			p.Status.Imports = append(p.Status.Imports, *record)
		}
	}
	p.dropRemoved(tags)
	p.follow(tags)
	p.summarise()
	p.noteImages(tags)
	return p.Plan
}

// asked reports whether the user has changed a tag's source or asked for an import since the last attempt.
func (p *pass) asked(t tag, last *isv1.Import) bool {
	request := p.requests[t.name]
	return last == nil || last.Source != t.source() ||
		request != "" && request != last.Request ||
		t.generation != nil && !equality.Semantic.DeepEqual(t.generation, last.Generation)
}

func (p *pass) due(t tag) bool {
	last := p.Stream.Status.Import(t.name)
	switch {
	case p.asked(t, last):
		return true
	case t.remote == nil || last.Time == nil:
		return last.Failures > 0
	}
	wait := p.Interval
	if last.Failures > 0 {
		wait = min(wait, firstRetry<<min(last.Failures-1, 20))
	} else if !t.scheduled {
		return false
	}
	return alarm.Reached(&p.Again, last.Time.Add(wait), p.now)
}

func (p *pass) fetch(t tag) Fetch {
	attempt := []string{string(p.Stream.UID), p.requests[t.name]}
	if t.generation != nil {
		attempt = append(attempt, fmt.Sprint(*t.generation))
	}
	if last := p.Stream.Status.Import(t.name); last != nil && last.Time != nil {
		attempt = append(attempt, last.Time.UTC().String())
	}
	return Fetch{Remote: *t.remote, Attempt: strings.Join(attempt, " ")}
}

// resolve updates a tag's history if it is due, and returns its record.
func (p *pass) resolve(t tag) *isv1.Import {
	last := p.Stream.Status.Import(t.name)
	if !p.due(t) && t.invalid == nil {
		return last
	}
	record := &isv1.Import{Tag: t.name, Source: t.source(), Request: p.requests[t.name], Generation: t.generation}
	if last != nil {
		record.Request, record.Generation = cmp.Or(record.Request, last.Request), cmp.Or(record.Generation, last.Generation)
	}
	switch {
	case t.invalid != nil:
		p.failed(t.name, Failure{"Invalid", t.invalid.Error()})
	case t.reference != "":
		p.point(t.name, t.reference, imagetag.Digest(t.reference))
	case t.copy != nil:
		if result := p.Copied[*t.copy]; result.Failure == nil {
			p.point(t.name, result.PullSpec, result.Digest)
		} else {
			record.Failures = 1
			p.failed(t.name, *result.Failure)
			if result.Failure.Reason == ReasonForbidden {
				alarm.Within(&p.Again, min(p.Interval, accessRetry))
			}
		}
	case t.remote != nil:
		result, ok := p.Fetched[p.fetch(t)]
		if !ok {
			return last
		}
		p.imported(t, result, record, last)
	}
	return record
}

func (p *pass) imported(t tag, result Result, record, last *isv1.Import) {
	record.Time, record.Found = new(metav1.NewMicroTime(p.now.Truncate(time.Microsecond))), result.Tags
	if result.Failure != nil {
		record.Failures = 1
		if last != nil && last.Source == record.Source {
			record.Failures, record.Found = last.Failures+1, last.Found
		}
	}
	switch failure := cmp.Or(result.Failure, &Failure{}); {
	case t.remote.List:
		p.streamCondition(isv1.ConditionRepositoryListed, metav1.ConditionFalse, failure.Reason, failure.Message)
	case result.Failure != nil:
		p.failed(t.name, *failure)
	default:
		p.point(t.name, result.PullSpec, result.Digest)
	}
}

// dropRemoved forgets the tags that have left the spec. Tags that others wrote into the status have no record, and stay.
func (p *pass) dropRemoved(tags []tag) {
	wanted := map[string]bool{}
	for _, t := range tags {
		wanted[t.name] = true
	}
	if !wanted[isv1.RepositoryTag] {
		p.streamCondition(isv1.ConditionRepositoryListed, metav1.ConditionFalse, "", "")
	}
	// Until a new repository has been listed, it is not known which of the old one's tags it lacks.
	list := p.Stream.Status.Import(isv1.RepositoryTag)
	unsure := wanted[isv1.RepositoryTag] && (list == nil || list.Source != tags[0].source() || list.Failures > 0)
	for _, record := range p.Stream.Status.Imports {
		switch {
		case wanted[record.Tag]:
		case unsure, p.fromRepository(record):
			p.Status.Imports = append(p.Status.Imports, record)
		default:
			p.Status.Tags = slices.DeleteFunc(p.Status.Tags, func(h openshift.NamedTagEventList) bool { return h.Tag == record.Tag })
		}
	}
}

// fromRepository reports a tag that the stream's repository gave. As in OpenShift, it stays when newer ones are listed in its place.
func (p *pass) fromRepository(record isv1.Import) bool {
	repository := p.Stream.Spec.DockerImageRepository
	return repository != "" && strings.HasPrefix(record.Source+" ", "import "+repository+":"+record.Tag+" ")
}

// follow moves each following tag in the same write as its target, so that a config that uses both rolls out once.
func (p *pass) follow(tags []tag) {
	next := map[string]string{}
	for _, t := range tags {
		next[t.name] = t.follows
	}
	for _, t := range tags {
		if t.follows == "" {
			continue
		}
		target := t.follows
		for hops := 0; next[target] != "" && hops < len(tags); hops++ {
			target = next[target]
		}
		switch {
		case next[target] != "":
			p.failed(t.name, Failure{"Invalid", "the tags follow each other in a circle"})
		case p.Status.Image(target) == "":
			p.failed(t.name, Failure{"NotFound", fmt.Sprintf("it follows the tag %q, which has no image", target)})
		default:
			item := p.Status.Tag(target).Items[0]
			p.point(t.name, item.DockerImageReference, item.Image)
		}
	}
}
