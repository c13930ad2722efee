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
	"k8s.io/apimachinery/pkg/util/sets"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// firstRetry doubles with each failed import, up to the interval of scheduled ones.
const firstRetry = 5 * time.Second

const (
	// ReasonForbidden is the failure of a copy from a namespace that does not allow it.
	ReasonForbidden = "Forbidden"
	// accessRetry is how often that is tried again, as a new RoleBinding wakes no stream.
	accessRetry = 30 * time.Second
)

// Status is what a plan stores.
type Status = isv1.ImageStreamStatus

// Observed is all that a decision reads.
type Observed struct {
	Stream   *isv1.ImageStream
	Interval time.Duration // between scheduled imports
	History  int           // items kept for each tag

	// What Wanted asked for: every copy, and the fetches that have ended.
	Fetched map[Fetch]Result
	Copied  map[Copy]Result
	// Fetching holds the fetches that have not ended.
	Fetching sets.Set[Fetch]
	// CopyError holds the failures in Copied that say nothing about their sources.
	CopyError error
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

// Import starts fetches in the background.
type Import []Fetch

// String leaves out the sources, into which a user may have written a password.
func (i Import) String() string { return fmt.Sprintf("import %d sources", len(i)) }

type decision struct {
	Observed
	plan.Plan[Status]
	now       time.Time
	requests  map[string]string
	unstarted Import
}

func newDecision(o Observed, now time.Time) *decision {
	requests, _ := o.Stream.Requests() // problems reports the error
	d := &decision{Observed: o, now: now, requests: requests}
	d.Status = o.Stream.Status.DeepCopy()
	restore{d}.takeImages()
	return d
}

// Wanted returns what has to be looked up for the tags that are due.
func Wanted(o Observed, now time.Time) (fetches []Fetch, copies []Copy) {
	if problems(o.Stream) != "" {
		return nil, nil
	}
	d := newDecision(o, now)
	for _, t := range tagsOf(o.Stream) {
		switch {
		case !d.due(t):
		case t.remote != nil:
			fetches = append(fetches, d.fetch(t))
		case t.copy != nil:
			copies = append(copies, *t.copy)
		}
	}
	return fetches, copies
}

// Decide records what has been found, and asks for what is due.
func Decide(o Observed, now time.Time) plan.Plan[Status] {
	d := newDecision(o, now)
	if added, changed := imagetag.Refreshed(o.Stream); changed {
		d.Before(plan.Annotate{imagetag.AnnotationAdded: added}, "a later apply must not send an added tag back to an older source")
	}
	d.Status.ObservedGeneration, d.Err = o.Stream.Generation, o.CopyError
	invalid := problems(o.Stream)
	d.setCondition(isv1.ConditionInvalidSpec, metav1.ConditionTrue, "InvalidSpec", invalid)
	if invalid != "" {
		d.WaitFor("InvalidSpec", invalid)
		return d.Plan
	}
	tags := tagsOf(o.Stream)
	d.Status.Imports = nil
	for _, t := range tags {
		if record := d.resolve(t); record != nil {
			d.Status.Imports = append(d.Status.Imports, *record)
		}
	}
	if len(d.unstarted) > 0 {
		d.Add(plan.Action{Change: d.unstarted, Reason: "their tags are new, changed, asked for or due again", BeforeStatus: true, OnFailure: plan.Proceed})
	}
	d.dropRemoved(tags)
	d.follow(tags)
	d.summarise()
	if images := (restore{d}).noteImages(tags); images != o.Stream.Annotations[imagetag.AnnotationImages] {
		d.After(plan.Annotate{imagetag.AnnotationImages: images}, "a backup loses the status, and must keep the tags' images")
	}
	return d.Plan
}

// asked reports whether the user has changed a tag's source or asked for an import since the last attempt.
func (d *decision) asked(t tag, last *isv1.Import) bool {
	request := d.requests[t.name]
	return last == nil || last.Source != t.source() ||
		request != "" && request != last.Request ||
		t.generation != nil && !equality.Semantic.DeepEqual(t.generation, last.Generation)
}

func (d *decision) due(t tag) bool {
	last := d.Stream.Status.Import(t.name)
	switch {
	case d.asked(t, last):
		return true
	case t.remote == nil || last.Time == nil:
		return last.Failures > 0
	}
	wait := d.Interval
	if last.Failures > 0 {
		wait = min(wait, firstRetry<<min(last.Failures-1, 20))
	} else if !t.scheduled {
		return false
	}
	return d.Reached(last.Time.Add(wait), d.now)
}

func (d *decision) fetch(t tag) Fetch {
	attempt := []string{string(d.Stream.UID), d.requests[t.name]}
	if t.generation != nil {
		attempt = append(attempt, fmt.Sprint(*t.generation))
	}
	if last := d.Stream.Status.Import(t.name); last != nil && last.Time != nil {
		attempt = append(attempt, last.Time.UTC().String())
	}
	return Fetch{Remote: *t.remote, Attempt: strings.Join(attempt, " ")}
}

// resolve updates a tag's history if it is due, and returns its record.
func (d *decision) resolve(t tag) *isv1.Import {
	last := d.Stream.Status.Import(t.name)
	if !d.due(t) && t.invalid == nil {
		return last
	}
	record := &isv1.Import{Tag: t.name, Source: t.source(), Request: d.requests[t.name], Generation: t.generation}
	if last != nil {
		record.Request, record.Generation = cmp.Or(record.Request, last.Request), cmp.Or(record.Generation, last.Generation)
	}
	switch {
	case t.invalid != nil:
		d.setFailure(t.name, Failure{"Invalid", t.invalid.Error()})
	case t.reference != "":
		d.setImage(t.name, t.reference, imagetag.Digest(t.reference))
	case t.copy != nil:
		if result := d.Copied[*t.copy]; result.Failure == nil {
			d.setImage(t.name, result.PullSpec, result.Digest)
		} else {
			record.Failures = 1
			d.setFailure(t.name, *result.Failure)
			if result.Failure.Reason == ReasonForbidden {
				d.Within(min(d.Interval, accessRetry))
			}
		}
	case t.remote != nil:
		result, ok := d.Fetched[d.fetch(t)]
		if !ok {
			d.WaitFor("Importing", "a registry to answer")
			if fetch := d.fetch(t); !d.Fetching.Has(fetch) && !slices.Contains(d.unstarted, fetch) { // two tags may have one source
				d.unstarted = append(d.unstarted, fetch)
			}
			return last
		}
		d.imported(t, result, record, last)
	}
	return record
}

func (d *decision) imported(t tag, result Result, record, last *isv1.Import) {
	record.Time, record.Found = new(metav1.NewMicroTime(d.now.Truncate(time.Microsecond))), result.Tags
	if result.Failure != nil {
		record.Failures = 1
		if last != nil && last.Source == record.Source {
			record.Failures, record.Found = last.Failures+1, last.Found
		}
	}
	switch failure := cmp.Or(result.Failure, &Failure{}); {
	case t.remote.List:
		d.setCondition(isv1.ConditionRepositoryListed, metav1.ConditionFalse, failure.Reason, failure.Message)
	case result.Failure != nil:
		d.setFailure(t.name, *failure)
	default:
		d.setImage(t.name, result.PullSpec, result.Digest)
	}
}

// dropRemoved forgets the tags that have left the spec. Tags that others wrote into the status have no record, and stay.
func (d *decision) dropRemoved(tags []tag) {
	wanted := map[string]bool{}
	for _, t := range tags {
		wanted[t.name] = true
	}
	if !wanted[isv1.RepositoryTag] {
		d.setCondition(isv1.ConditionRepositoryListed, metav1.ConditionFalse, "", "")
	}
	// Until a new repository has been listed, it is not known which of the old one's tags it lacks.
	list := d.Stream.Status.Import(isv1.RepositoryTag)
	unsure := wanted[isv1.RepositoryTag] && (list == nil || list.Source != tags[0].source() || list.Failures > 0)
	for _, record := range d.Stream.Status.Imports {
		switch {
		case wanted[record.Tag]:
		case unsure, d.fromRepository(record):
			d.Status.Imports = append(d.Status.Imports, record)
		default:
			d.Status.Tags = slices.DeleteFunc(d.Status.Tags, func(h openshift.NamedTagEventList) bool { return h.Tag == record.Tag })
		}
	}
}

// fromRepository reports a tag that the stream's repository gave. As in OpenShift, it stays when newer ones are listed in its place.
func (d *decision) fromRepository(record isv1.Import) bool {
	repository := d.Stream.Spec.DockerImageRepository
	return repository != "" && strings.HasPrefix(record.Source+" ", "import "+repository+":"+record.Tag+" ")
}

// follow moves each following tag in the same write as its target, so that a config that uses both rolls out once.
func (d *decision) follow(tags []tag) {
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
			d.setFailure(t.name, Failure{"Invalid", "the tags follow each other in a circle"})
		case d.Status.Image(target) == "":
			d.setFailure(t.name, Failure{"NotFound", fmt.Sprintf("it follows the tag %q, which has no image", target)})
		default:
			item := d.Status.Tag(target).Items[0]
			d.setImage(t.name, item.DockerImageReference, item.Image)
		}
	}
}
