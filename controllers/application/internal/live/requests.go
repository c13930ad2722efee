package live

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// Request is a sort of request to a destination, in the terms of argocd_app_k8s_request_total.
type Request struct {
	Code, Verb, Resource, Namespace string
	DryRun                          bool
}

// Requests counts the requests of one Application. The zero value is ready to use.
type Requests struct {
	mu     sync.Mutex
	counts map[Request]int
}

type requestsKey struct{}

// Count has the requests that are made with the returned context counted.
func (r *Requests) Count(ctx context.Context) context.Context {
	return context.WithValue(ctx, requestsKey{}, r)
}

// Counts returns the totals.
func (r *Requests) Counts() map[Request]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.counts)
}

func countRequest(request *http.Request, response *http.Response) {
	r, ok := request.Context().Value(requestsKey{}).(*Requests)
	if !ok || response == nil {
		return
	}
	sort, ok := classify(request)
	if !ok {
		return
	}
	sort.Code = strconv.Itoa(response.StatusCode)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[Request]int{}
	}
	r.counts[sort]++
}

// classify reads /api/v1/... or /apis/group/version/..., behind whatever prefix a proxy has.
func classify(request *http.Request) (Request, bool) {
	var parts []string
	segments := strings.Split(request.URL.Path, "/")
	for i, segment := range segments {
		if skip := map[string]int{"api": 2, "apis": 3}[segment]; skip > 0 {
			parts = segments[min(i+skip, len(segments)):]
			break
		}
	}
	if len(parts) == 0 {
		return Request{}, false
	}
	sort := Request{DryRun: request.URL.Query().Has("dryRun")}
	if len(parts) > 2 && parts[0] == "namespaces" {
		sort.Namespace, parts = parts[1], parts[2:]
	}
	sort.Resource = parts[0]
	sort.Verb = map[string]string{"GET": "Get", "POST": "Create", "PUT": "Update", "PATCH": "Patch", "DELETE": "Delete"}[request.Method]
	if sort.Verb == "Get" && len(parts) == 1 {
		sort.Verb = "List"
	}
	return sort, true
}
