package checker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Witness is the user whose lists show the state after a crash of the API server, which loses the last entries.
const Witness = "witness"

// Policy has the API server log what Check needs.
const Policy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
omitManagedFields: true
rules:
- {level: None, users: ["system:apiserver"]}
- {level: RequestResponse, users: [` + Witness + `], verbs: [list]}
- {level: None, users: [admin], verbs: [list]}
- {level: Metadata, verbs: [list]}
- {level: None, verbs: [get, watch]}
- {level: RequestResponse, resources: [{group: coordination.k8s.io, resources: [leases], resourceNames: [` + assignmentLease + `]}]}
- {level: None, verbs: [update], resources: [{group: coordination.k8s.io}]}
- {level: None, resources: [{group: authorization.k8s.io}, {group: apiextensions.k8s.io}]}
- {level: Metadata, resources: [{group: "", resources: [events]}]}
- {level: RequestResponse}
`

// A request is an entry of the log.
type request struct {
	user, verb                string
	resource, namespace, name string
	query                     url.Values
	code                      int
	received                  time.Time
	// byFleet says that a replica sent it.
	byFleet bool
	// labelsOnly marks a correction of the slot label, which G1 exempts.
	labelsOnly bool
	// sent and result are nil unless the log has them.
	sent, result *object
	// version orders the writes of all kinds, as they share one etcd.
	version uint64
	// root names the root that the object belongs to, if any.
	root string
}

func (r *request) String() string {
	return fmt.Sprintf("%s: %s by %s of %s %s", r.received.Format("15:04:05.000"), r.verb, r.user, r.resource, r.name)
}

func (r *request) isWrite() bool { return r.verb != "list" && r.user != Witness }

// unanswered reports a write that may or may not have landed.
func (r *request) unanswered() bool {
	return r.isWrite() && (r.code == 0 || r.code >= http.StatusInternalServerError)
}

type auditEvent struct {
	Verb, RequestURI              string
	User                          struct{ Username string }
	ObjectRef                     struct{ Resource, Namespace, Name string }
	ResponseStatus                struct{ Code int }
	RequestReceivedTimestamp      time.Time
	RequestObject, ResponseObject json.RawMessage
}

var labelPatch = regexp.MustCompile(`^{"metadata":{"resourceVersion":"\d+","labels":{"flotilla.dev/slot":[^,}]+}(,"annotations":{"flotilla.dev/root":"[^"]*"})?}}$`)

// read returns the requests in the order of the log. A list by the witness becomes one request for each item.
func read(log io.Reader, replicaPrefix string) (requests []*request, _ error) {
	var newest uint64
	for decoder := json.NewDecoder(log); ; {
		var event auditEvent
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return requests, nil // The last line may be half written.
		} else if err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		batch, err := event.requests(replicaPrefix)
		if err != nil {
			return nil, fmt.Errorf("reading the audit log at %s %s: %w", event.Verb, event.RequestURI, err)
		}
		for _, r := range batch {
			// A deletion may be answered without a version, and then follows what was logged before it.
			newest = max(newest, r.version)
			r.version = cmp.Or(r.version, newest)
		}
		requests = append(requests, batch...)
	}
}

func (e auditEvent) requests(replicaPrefix string) ([]*request, error) {
	uri, err := url.Parse(e.RequestURI)
	if err != nil {
		return nil, err
	}
	common := request{
		user: e.User.Username, byFleet: strings.HasPrefix(e.User.Username, replicaPrefix), verb: e.Verb, query: uri.Query(),
		resource: e.ObjectRef.Resource, namespace: e.ObjectRef.Namespace, name: e.ObjectRef.Name,
		code: e.ResponseStatus.Code, received: e.RequestReceivedTimestamp, labelsOnly: labelPatch.Match(e.RequestObject),
	}
	if e.RequestObject != nil && (e.Verb == "create" || e.Verb == "update") {
		if common.sent, err = decodeObject(e.RequestObject); err != nil {
			return nil, err
		}
	}
	if e.ResponseObject == nil || common.code >= http.StatusMultipleChoices || bytes.HasPrefix(e.ResponseObject, []byte(`{"kind":"Status"`)) {
		return []*request{&common}, nil
	}
	list := struct{ Items []json.RawMessage }{}
	if e.Verb != "list" {
		list.Items = append(list.Items, e.ResponseObject)
	} else if err := json.Unmarshal(e.ResponseObject, &list); err != nil {
		return nil, err
	}
	var requests []*request
	for _, item := range list.Items {
		r := common
		if r.result, err = decodeObject(item); err != nil {
			return nil, err
		}
		r.namespace, r.name, r.version = r.result.Metadata.Namespace, r.result.Metadata.Name, r.result.version()
		requests = append(requests, &r)
	}
	return requests, nil
}

// changes returns each stored version once, oldest first.
func changes(requests []*request) []*request {
	stored := slices.DeleteFunc(slices.Clone(requests), func(r *request) bool {
		deleted := r.verb == "delete" && r.code == http.StatusOK
		return r.result == nil && !deleted || r.query.Has("dryRun")
	})
	// A write that changes nothing returns the version of another. The fleet is not blamed in that case.
	rank := func(r *request) int {
		switch {
		case r.verb == "delete":
			return 3
		case r.user == Witness:
			return 2
		case r.byFleet:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(stored, func(a, b *request) int { return cmp.Or(cmp.Compare(a.version, b.version), rank(a)-rank(b)) })
	return slices.CompactFunc(stored, func(a, b *request) bool { return a.version == b.version && a.verb != "delete" && b.verb != "delete" })
}

func parseVersion(text string) uint64 {
	version, _ := strconv.ParseUint(text, 10, 64)
	return version
}
