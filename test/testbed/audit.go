package testbed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: None
  users: [system:apiserver, ` + ControlPlaneUser + `]
- level: Metadata
`

// A Request is one entry of the audit log. A replica's User is its name.
type Request struct {
	User, Verb, URI                        string
	Resource, Subresource, Namespace, Name string
	Code                                   int
	Received, Answered                     time.Time
}

// Wrote reports whether the request was a write that the server accepted.
func (r Request) Wrote() bool {
	switch r.Verb {
	case "create", "update", "patch", "delete", "deletecollection":
		return r.Code < 300
	}
	return false
}

// Audit returns the requests answered so far that keep accepts; nil accepts all.
// A watch appears once, when it starts. The cluster needs Options.Audit.
func (c *Cluster) Audit(keep func(Request) bool) ([]Request, error) {
	data, err := os.ReadFile(c.path("audit.log"))
	if err != nil {
		return nil, fmt.Errorf("reading the audit log (is Options.Audit set?): %w", err)
	}
	var requests []Request
	// The last line may be half written.
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var e struct {
			Stage, Verb, RequestURI                  string
			User                                     struct{ Username string }
			ObjectRef                                struct{ Resource, Subresource, Namespace, Name string }
			ResponseStatus                           struct{ Code int }
			RequestReceivedTimestamp, StageTimestamp time.Time
		}
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if e.Verb == "watch" && e.Stage != "ResponseStarted" {
			continue
		}
		r := Request{
			User: e.User.Username, Verb: e.Verb, URI: e.RequestURI, Code: e.ResponseStatus.Code,
			Resource: e.ObjectRef.Resource, Subresource: e.ObjectRef.Subresource,
			Namespace: e.ObjectRef.Namespace, Name: e.ObjectRef.Name,
			Received: e.RequestReceivedTimestamp, Answered: e.StageTimestamp,
		}
		if keep == nil || keep(r) {
			requests = append(requests, r)
		}
	}
	return requests, nil
}

// DropTornLine cuts off what a killed API server had half written to its audit log, to which the next will append.
func DropTornLine(path string) error {
	const longestLine = 16 << 20
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return err
	}
	tail := make([]byte, min(info.Size(), longestLine))
	start := info.Size() - int64(len(tail))
	if _, err := log.ReadAt(tail, start); err != nil {
		return err
	}
	return os.Truncate(path, start+int64(bytes.LastIndexByte(tail, '\n')+1))
}
