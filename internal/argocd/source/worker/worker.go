// Package worker is the process that runs Helm, Kustomize and Jsonnet on untrusted repositories.
package worker

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// RunIfAsked returns at once in an ordinary process. In one that was started as a worker, it serves jobs and exits.
func RunIfAsked() {
	if len(os.Args) != 3 || os.Args[1] != render.WorkerFlag {
		return
	}
	limit, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil {
		os.Exit(2)
	}
	debug.SetMemoryLimit(limit / 4 * 3)
	// Should the pod run out of memory first, the kernel is to choose a worker. This is only possible on Linux.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	replica := connect()
	http.DefaultTransport = downloader{replica.ask} // Kustomize offers no other way into its downloads
	for message := range replica.inbox {
		stop := watchMemory(limit)
		objects, err := run(message.Job, replica.ask)
		if err != nil {
			replica.send(render.FromWorker{Err: err.Error()})
		} else {
			replica.send(render.FromWorker{Objects: objects})
		}
		stop()
	}
}

func run(encoded []byte, ask render.Ask) (objects [][]byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the renderer crashed: %v", cause)
		}
	}()
	var job render.Job
	if err := json.Unmarshal(encoded, &job); err != nil {
		return nil, err
	}
	switch job.Type {
	case v1alpha1.SourceTypeHelm:
		return renderChart(job, ask)
	case v1alpha1.SourceTypeKustomize:
		return kustomize(job, ask)
	default:
		return render.Directory(job, ask, func(file string) ([]byte, error) { return evaluateJsonnet(job, ask, file) })
	}
}

// connection is the worker's end of the pipes. The worker exits as soon as they close, even in an endless job.
type connection struct {
	out   *gob.Encoder
	inbox chan render.ToWorker
}

func connect() connection {
	c := connection{out: gob.NewEncoder(os.Stdout), inbox: make(chan render.ToWorker)}
	os.Stdout = os.Stderr // whatever a library prints must stay out of the pipe
	go func() {
		input := bufio.NewReader(os.Stdin)
		for in := gob.NewDecoder(input); ; {
			var message render.ToWorker
			if in.Decode(&message) != nil {
				os.Exit(0)
			}
			message.Answer.Data = make([]byte, message.DataBytes)
			if _, err := io.ReadFull(input, message.Answer.Data); err != nil {
				os.Exit(0)
			}
			c.inbox <- message
		}
	}()
	return c
}

func (c connection) send(message render.FromWorker) {
	if c.out.Encode(message) != nil {
		os.Exit(1)
	}
}

func (c connection) ask(question render.Question) render.Answer {
	c.send(render.FromWorker{Question: &question})
	return (<-c.inbox).Answer
}

// watchMemory ends the process once it holds more than limit bytes. The runtime's own limit is only advice, and the
// kernel's limits on address space do not suit a Go heap.
func watchMemory(limit int64) (stop func()) {
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			metrics.Read(samples)
			if samples[0].Value.Uint64()-samples[1].Value.Uint64()-samples[2].Value.Uint64() > uint64(max(limit, 0)) {
				os.Exit(render.ExitOutOfMemory)
			}
		}
	}()
	return func() { close(done) }
}
