package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

// A line is an audit entry. Lines are received a second apart, and land in their order unless late is set.
type line struct {
	user, verb, resource, name string
	// body holds the object's fields, and meta more of its metadata, in YAML's flow style.
	body, meta, query, sent string
	code, late              int
}

const webSlot = "SLOT"

func grant(replica string) line {
	return line{user: "r-leader", verb: "update", resource: "leases", name: assignmentLease,
		meta: `annotations: {flotilla.dev/note: '{"assignment":{"grants":{"` + replica + `_10s_x":{"slots":"` + webSlot + `"}}}}'}`}
}

func listed(replica, query string) line {
	return line{user: replica, verb: "list", resource: "rollouts", query: "labelSelector=flotilla.dev/slot+in+(5," + webSlot + ")&" + query}
}

func write(replica string) line {
	return line{user: replica, verb: "patch", resource: "rollouts", name: "web", meta: "labels: {flotilla.dev/slot: '" + webSlot + "'}"}
}

func (l line) with(change func(*line)) line { change(&l); return l }

func by(user, resource, name, body string) line {
	return line{user: user, verb: "patch", resource: resource, name: name, body: body}
}

func canary(user, status string) line {
	return by(user, "rollouts", "web", `spec: {replicas: 4, strategy: {canary: {maxUnavailable: 1,
		steps: [{setWeight: 50}, {analysis: {}}, {pause: {}}, {experiment: {}}]}}}, status: {`+status+`}`)
}

func at(step int, more string) line {
	return canary("r-a", fmt.Sprintf("stableRS: h1, currentPodHash: h2, currentStepIndex: %d, %s", step, more))
}

func byUser(l line) line { l.user = "admin"; return l }

func set(user string, release, replicas, available int) line {
	l := by(user, "replicasets", fmt.Sprint("web-h", release), fmt.Sprintf("spec: {replicas: %d, image: release-%d}, status: {availableReplicas: %d}", replicas, release, available))
	l.meta = fmt.Sprintf("labels: {%s: h%d}", hashLabel, release)
	return l
}

func child(resource, name, status string) line {
	return by("r-a", resource, name, "spec: {image: release-2}, status: {"+status+"}")
}

func TestCheck(t *testing.T) {
	var (
		paused   = at(2, "controllerPause: true, pauseConditions: [{}]")
		promoted = byUser(at(2, "controllerPause: true"))
		job      = child("jobs", "web-job", "succeeded: 1")
		run      = child("analysisruns", "web-run", "phase: Successful")
		version  = by("r-a", "replicationcontrollers", "web-2", "spec: {replicas: 1, image: release-2}")
		complete = version.with(func(l *line) { l.meta = "annotations: {openshift.io/deployment.phase: Complete}" })
		applied  = by("r-a", "configmaps", "web-settings", "data: {v: release-2}")
		asked    = by("admin", "applications", "web", "operation: {info: release-2}")
		timedOut = func(l *line) { l.code = 504 }
	)
	tests := map[string]struct {
		log  []line
		want Rule
	}{
		"a clean handover":               {log: []line{write("r-a"), grant("r-b"), listed("r-b", ""), write("r-b")}},
		"a write without a grant":        {[]line{write("r-b")}, OneWriter},
		"the old holder goes on":         {[]line{grant("r-b"), write("r-a")}, OneWriter},
		"even if the server refuses it":  {[]line{grant("r-b"), write("r-a").with(func(l *line) { l.code = 409 })}, OneWriter},
		"a write that belongs to nobody": {[]line{by("r-a", "secrets", "other", "")}, OneWriter},
		"a shared object":                {log: []line{by("r-b", "configmaps", "ledger", "")}},
		"a child known by its annotation": {[]line{by("r-b", "jobs", "uid.1", "").with(func(l *line) { l.meta = "annotations: {flotilla.dev/root: ns/web}" }),
			by("r-a", "jobs", "uid.1", "")}, OneWriter},
		"a correction of the label": {log: []line{write("r-b").with(func(l *line) {
			l.sent = `{"metadata":{"resourceVersion":"1","labels":{"flotilla.dev/slot":"7"}}}`
		})}},
		"an administrator's edit grants nothing": {[]line{byUser(grant("r-b")), listed("r-b", ""), write("r-b")}, OneWriter},
		"a grant that only the witness saw":      {log: []line{grant("r-b").with(func(l *line) { l.user, l.verb = Witness, "list" }), listed("r-b", ""), write("r-b")}},
		"a grant that was not answered":          {log: []line{grant("r-b").with(timedOut), listed("r-b", ""), write("r-b")}},
		"a write that lands late":                {[]line{write("r-a").with(func(l *line) { l.late = 5 }), grant("r-b")}, Drained},
		"no list":                                {[]line{grant("r-b"), write("r-b")}, FreshStart},
		"a list from before the grant":           {[]line{listed("r-b", ""), grant("r-b"), write("r-b")}, FreshStart},
		"a list from a cache":                    {[]line{grant("r-b"), listed("r-b", "resourceVersion=0"), write("r-b")}, FreshStart},
		"a slot that comes back":                 {[]line{grant("r-b"), grant("r-a"), write("r-a")}, FreshStart},

		"two hooks":        {log: []line{child("pods", "web-2-hook-pre", ""), child("pods", "web-2-hook-post", "")}},
		"a second Job":     {[]line{job, child("jobs", "web-again", "")}, Once},
		"a hook made anew": {[]line{job, job.with(func(l *line) { l.meta = "uid: other" })}, Once},

		"every step": {log: []line{set("r-a", 2, 2, 2), at(0, ""), at(1, ""), job, run, paused, promoted, at(3, ""),
			child("experiments", "web-x", "phase: Successful"), canary("r-a", "stableRS: h2, currentPodHash: h2, currentStepIndex: 4")}},
		"a weight not reached":        {[]line{set("r-a", 2, 2, 1), at(0, ""), at(1, "")}, NoStepSkipped},
		"an analysis not waited for":  {[]line{set("r-a", 2, 2, 2), at(1, ""), at(2, "")}, NoStepSkipped},
		"one that may have ended":     {log: []line{set("r-a", 2, 2, 2), at(1, ""), run.with(timedOut), at(2, "")}},
		"a verdict without its Job":   {[]line{run}, NoStepSkipped},
		"a pause that ends by itself": {[]line{set("r-a", 2, 2, 2), paused, at(3, "")}, NoStepSkipped},
		"stable too soon":             {[]line{set("r-a", 2, 2, 2), at(3, ""), canary("r-a", "stableRS: h2, currentPodHash: h2")}, NoStepSkipped},
		"pods after the pre hook":     {log: []line{child("pods", "web-2-hook-pre", "phase: Succeeded"), version}},
		"pods before it":              {[]line{child("pods", "web-2-hook-pre", ""), version}, NoStepSkipped},
		"no post hook":                {[]line{child("pods", "web-2-hook-pre", "phase: Succeeded"), complete}, NoStepSkipped},
		"a sync after its hook":       {log: []line{job, applied}},
		"a sync before it":            {[]line{applied, job}, NoStepSkipped},

		"an abort that stands":    {log: []line{byUser(at(1, "abort: true")), at(0, "abort: true")}},
		"an abort undone":         {[]line{byUser(at(1, "abort: true")), at(1, "")}, NoCommandLost},
		"a promotion undone":      {[]line{paused, promoted, paused}, NoCommandLost},
		"a sync that is recorded": {log: []line{asked, by("r-a", "applications", "web", "status: {operationState: {operation: {info: release-2}}}")}},
		"a sync dropped":          {[]line{asked, by("r-a", "applications", "web", "status: {operationState: {operation: {info: release-1}}}")}, NoCommandLost},

		"one pod short":         {log: []line{at(0, ""), set("node", 1, 4, 4), set("r-a", 1, 3, 4)}},
		"two short":             {[]line{at(0, ""), set("node", 1, 4, 4), set("r-a", 2, 2, 0), set("r-a", 1, 2, 4)}, Available},
		"an abort leaves half":  {log: []line{byUser(at(1, "abort: true")), set("node", 1, 4, 2), set("node", 2, 2, 2), set("r-a", 2, 0, 2)}},
		"an abort leaves less":  {[]line{byUser(at(1, "abort: true")), set("node", 1, 4, 1), set("node", 2, 2, 2), set("r-a", 2, 0, 2)}, Available},
		"a serving set deleted": {[]line{at(0, ""), set("node", 1, 4, 4), {user: "r-a", verb: "delete", resource: "replicasets", name: "web-h1"}}, Available},
		"a set whose label has been patched": {log: []line{at(0, ""), set("node", 1, 2, 2), set("node", 2, 2, 2),
			set("user", 2, 2, 2).with(func(l *line) { l.body = "kind: PartialObjectMetadata" }), set("r-a", 1, 1, 2)}},
		"pods that fail are not the fleet's fault": {log: []line{at(0, ""), set("node", 1, 4, 4), set("node", 1, 4, 0)}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			log := render(t, slices.Concat([]line{grant("r-a"), listed("r-a", "")}, test.log))
			report, err := Check(strings.NewReader(log+`{"verb":"half a li`), Options{ReplicaPrefix: "r-", Namespaces: map[string]string{"web": "ns"}, Shared: []string{"ledger"}})
			if err != nil {
				t.Fatal(err)
			}
			var broken []string
			for _, violation := range report.Violations {
				broken = append(broken, string(violation.Rule))
			}
			if got := strings.Join(broken, "; "); got != string(test.want) {
				t.Errorf("got %v, want %q", report.Violations, test.want)
			}
		})
	}
}

func render(t *testing.T, lines []line) string {
	var log strings.Builder
	for i, l := range lines {
		object := func(version int) string {
			data, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{metadata: {name: %q, uid: %[1]q, resourceVersion: '%d', %s}, %s}",
				l.name, version, l.meta, strings.ReplaceAll(l.body, "\t", " ")))
			if err != nil {
				t.Fatal(err)
			}
			return string(data)
		}
		result, sent := object(10+i+l.late), cmp.Or(l.sent, object(9+i))
		switch {
		case l.user == Witness:
			result = `{"items":[` + result + `]}`
		case l.verb == "list" || l.verb == "delete":
			result = `{"kind":"Status"}`
		}
		fmt.Fprintf(&log, `{"user":{"username":%q},"verb":%q,"requestURI":"/?%s","objectRef":{"resource":%q,"name":%q},"responseStatus":{"code":%d},`+
			`"requestReceivedTimestamp":%q,"requestObject":%s,"responseObject":%s}`+"\n",
			l.user, l.verb, l.query, l.resource, l.name, cmp.Or(l.code, 200), time.Unix(int64(i), 0).UTC().Format(time.RFC3339), sent, result)
	}
	return strings.ReplaceAll(log.String(), webSlot, strconv.Itoa(slotOf("ns/web")))
}
