// Package render is what a replica and its render workers share. A render learns everything by asking Questions: it
// has no other access to files, variables or the network. That confines it, and the list of its Questions tells
// exactly when its output is out of date.
package render

import (
	"io/fs"
	"os"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// WorkerFlag makes the binary a worker. It is a flag, so that a binary that does not know it stops.
const WorkerFlag = "--render-worker"

// ExitOutOfMemory is the exit code of a worker that has passed its limit.
const ExitOutOfMemory = 3

// Job is one source to render.
type Job struct {
	Type             v1alpha1.SourceType
	Source           v1alpha1.ApplicationSource
	Dir              string // the source's path, with links resolved
	Name, Namespace  string // the Application's name, and its destination's namespace
	KustomizeOptions string
	ValueFileSchemes string
	NoJsonnet        bool
	// ReleaseOnly asks for the digest of a chart's release, as the only object.
	ReleaseOnly bool
}

// ToWorker is a job, as JSON, or the answer to the worker's last question.
type ToWorker struct {
	Job    []byte
	Answer Answer
	// DataBytes is the length of the answer's Data, which follows the message.
	DataBytes int
}

// FromWorker is a question or, without one, the job's outcome.
type FromWorker struct {
	Question *Question
	Objects  [][]byte
	Err      string
}

// Op is a kind of question.
type Op uint8

// The kinds of question.
const (
	Stat          Op = iota // what is at the path Name
	Read                    // the file or folder at the path Name
	Variable                // the value of the build variable Name
	Cluster                 // the destination's version and APIs
	Download                // the file at the URL Name
	Lookup                  // the Application's live objects that fit Object, as a JSON list
	Deployed                // the fields Name of those objects, as package generated encodes them
	SyncedRelease           // the digest of the release that was last synced; Missing if it is this one, or unknown
	Undiscovered            // the kinds of the API Name, which has UnknownKinds; it fails the render in a way that may pass
)

// UnknownKinds follows a group/version among a destination's APIs whose kinds could not be discovered.
const UnknownKinds = "/*"

// Origin names a tree. The zero Origin is the source's own.
type Origin struct {
	Ref                  string // another source's ref, or else:
	URL, Chart, Revision string
}

// Question is what a render wants to know.
type Question struct {
	Op     Op
	Origin Origin
	Name   string
	Object Object
	// MaxBytes, if set, is the most data that the answer may have.
	MaxBytes int64
}

// Object names an object of the destination or, without a Name, those of a kind.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	// Rendered says that the source itself has such an object.
	Rendered bool
}

// Answer has the fields that its Question's Op calls for.
type Answer struct {
	Missing  bool
	Err      string
	TooLarge bool // for the question's MaxBytes

	Path    string // with links resolved
	Dir     bool
	Entries []Entry
	Data    []byte

	KubeVersion string
	APIVersions []string
}

// Entry is a name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// Ask answers a render's questions.
type Ask func(Question) Answer

// Within answers with TooLarge once the files read add up to more than bytes.
func (ask Ask) Within(bytes int64) Ask {
	return func(question Question) Answer {
		question.MaxBytes = max(bytes, 1)
		answer := ask(question)
		bytes -= int64(len(answer.Data))
		return answer
	}
}

// Expand replaces $NAME and ${NAME} by build variables, and $$ by $.
func (ask Ask) Expand(text string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		return string(ask(Question{Op: Variable, Name: name}).Data)
	})
}
