// Package checker judges a fleet by the API server's audit log. It shares no code with the product.
//
// It relies on two habits of the load. A root's name has no '-' or '.', and starts the names of those of its
// objects that do not name it in an annotation. Each release has a name like "release-7" in its objects' specs.
package checker

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// A Rule is something that must hold.
type Rule string

// The rules.
const (
	OneWriter     Rule = "only the holder of a slot starts writes in it"
	Drained       Rule = "no write lands after its slot's next grant"
	FreshStart    Rule = "a new holder lists before it writes"
	Once          Rule = "no hook, Job, version or synthesis is repeated"
	NoStepSkipped Rule = "no step is skipped"
	NoCommandLost Rule = "no command is lost"
	Available     Rule = "availability stays within maxUnavailable"
)

// Rules returns all rules.
func Rules() []Rule {
	return []Rule{OneWriter, Drained, FreshStart, Once, NoStepSkipped, NoCommandLost, Available}
}

// Options describe a run.
type Options struct {
	// ReplicaPrefix starts the names of the replicas, which are also their users'.
	ReplicaPrefix string
	// Namespaces holds each root's namespace, by its name.
	Namespaces map[string]string
	// Shared names the objects that any replica may write. A write to anything else must belong to a root.
	Shared []string
}

// A Violation is a request that broke a rule.
type Violation struct {
	Rule   Rule
	Detail string
}

// A Report is the outcome of a check.
type Report struct {
	Violations []Violation
	// Judged counts the cases to which each rule was applied.
	Judged map[Rule]int
	// Waived counts the cases left unjudged, because the server had not said whether an earlier write landed.
	Waived int
}

func (report *Report) judge(rule Rule, holds bool, r *request, format string, args ...any) {
	if report.Judged[rule]++; !holds {
		report.Violations = append(report.Violations, Violation{rule, fmt.Sprintf("%s: %s", r, fmt.Sprintf(format, args...))})
	}
}

// Check reads a log that was written under Policy.
func Check(log io.Reader, opts Options) (*Report, error) {
	requests, err := read(log, opts.ReplicaPrefix)
	if err != nil {
		return nil, err
	}
	report := &Report{Judged: map[Rule]int{}}
	opts.findRoots(requests)
	for _, r := range requests {
		// A create has no name in the log if the server turned it away unread, as when it is too busy.
		unread := r.verb == "create" && r.name == "" && r.sent == nil && r.code >= http.StatusBadRequest
		if r.byFleet && r.isWrite() && !unread && r.root == "" && r.resource != "leases" && !slices.Contains(opts.Shared, firstWord(r.name)) && !slices.Contains(opts.Shared, r.name) {
			report.judge(OneWriter, false, r, "it belongs to no root")
		}
	}
	checkOwnership(requests, report)
	checkReleases(requests, report)
	return report, nil
}

func (o Options) findRoots(requests []*request) {
	annotated := map[string]string{}
	for _, r := range requests {
		if seen := cmp.Or(r.result, r.sent); seen != nil {
			r.name = cmp.Or(r.name, seen.Metadata.Name)
			annotated[r.name] = cmp.Or(annotated[r.name], seen.Metadata.Annotations[rootAnnotation])
		}
	}
	for _, r := range requests {
		r.root = annotated[r.name]
		if namespace, ok := o.Namespaces[firstWord(r.name)]; ok {
			r.root = namespace + "/" + firstWord(r.name)
		}
	}
}

func firstWord(name string) string {
	word, _, _ := strings.Cut(strings.ReplaceAll(name, ".", "-"), "-")
	return word
}
