package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const demoRollouts = 36

const demoRollout = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: web, image: "web:%[2]d"}]
  strategy: %[3]s
`

const (
	demoCanary    = `{canary: {steps: [{setWeight: 25}, {pause: {duration: %[2]d}}, {setWeight: 75}, {pause: {duration: 5}}]}}`
	demoBlueGreen = `{blueGreen: {activeService: %[1]s, autoPromotionSeconds: %[2]d, scaleDownDelaySeconds: 1}}
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {selector: {app: %[1]s}, ports: [{port: 80}]}`
)

type demo struct {
	sandbox
	start   time.Time
	lastRow string
}

func showDemo(ctx context.Context, s sandbox) error {
	d := &demo{sandbox: s, start: time.Now()}
	for _, act := range []func(context.Context) error{d.deploy, d.grow, d.crash} {
		if err := act(ctx); err != nil {
			return errors.Join(err, s.fleet.Crashed())
		}
		if err := d.showStatus(ctx); err != nil {
			return err
		}
	}
	fmt.Printf("\nAll %d releases finished. To try your own manifests: make sandbox\n", demoRollouts)
	return nil
}

func (d *demo) deploy(ctx context.Context) error {
	fmt.Printf("\n== Creating %d Rollouts, canary and blue-green\n", demoRollouts)
	if err := d.apply(ctx, 1); err != nil {
		return err
	}
	return d.follow(ctx, allReleased)
}

func (d *demo) grow(ctx context.Context) error {
	fmt.Println("\n== Releasing version 2 of each, and adding a replica")
	if err := d.apply(ctx, 2); err != nil {
		return err
	}
	if _, err := d.fleet.Add(); err != nil {
		return err
	}
	return d.follow(ctx, func(p progress) bool { return p.balanced })
}

func (d *demo) crash(ctx context.Context) error {
	metrics, err := d.fleet.Metrics(ctx)
	if err != nil {
		return err
	}
	victim := d.fleet.Live()[0]
	for _, r := range d.fleet.Live() {
		if metrics.Sum("flotilla_leader", "pod", r.Name) == 1 {
			victim = r
		}
	}
	p, err := d.observe(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\n== Killing the leader, %s, with %d releases under way. Its slots move within 3 s\n",
		victim.Name, demoRollouts-p.released)
	victim.Kill()
	return d.follow(ctx, allReleased)
}

func (d *demo) apply(ctx context.Context, version int) error {
	for i := range demoRollouts {
		name, strategy := fmt.Sprintf("app-%02d", i), demoCanary
		if i%4 == 0 {
			strategy = demoBlueGreen
		}
		pause := 8 + i/4
		if err := d.ApplyYAML(ctx, "default", fmt.Sprintf(demoRollout, name, version, fmt.Sprintf(strategy, name, pause))); err != nil {
			return err
		}
	}
	return nil
}

type progress struct {
	slots    string
	balanced bool
	released int
}

func allReleased(p progress) bool { return p.balanced && p.released == demoRollouts }

// follow prints a row whenever something has changed, until done.
func (d *demo) follow(ctx context.Context, done func(progress) bool) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for tick := time.Tick(time.Second); ; {
		p, err := d.observe(ctx)
		if err != nil {
			return err
		}
		if row := fmt.Sprintf("released %2d/%d   slots %s", p.released, demoRollouts, p.slots); row != d.lastRow {
			d.lastRow = row
			fmt.Printf("%5.0f s   %s\n", time.Since(d.start).Seconds(), row)
		}
		if done(p) {
			return nil
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return fmt.Errorf("stuck at %s: %w", d.lastRow, ctx.Err())
		}
	}
}

func (d *demo) observe(ctx context.Context) (progress, error) {
	var list rollouts.RolloutList
	if err := d.Client.List(ctx, &list); err != nil {
		return progress{}, err
	}
	p := progress{balanced: d.fleet.Balanced(ctx) == nil}
	for _, ro := range list.Items {
		if ro.Status.Phase == rollouts.RolloutPhaseHealthy && ro.Status.ObservedGeneration == strconv.FormatInt(ro.Generation, 10) {
			p.released++
		}
	}
	var columns []string
	for _, r := range d.fleet.All() {
		columns = append(columns, fmt.Sprintf("%s: %-4s", r.Name, slotsOf(ctx, r)))
	}
	p.slots = strings.TrimSpace(strings.Join(columns, " "))
	return p, nil
}

func slotsOf(ctx context.Context, r *testbed.Replica) string {
	if r.Exited() {
		return "dead"
	}
	n, err := r.Slots(ctx)
	if err != nil {
		return "new"
	}
	return strconv.Itoa(n)
}

func (d *demo) showStatus(ctx context.Context) error {
	fmt.Println("\n$ flotilla status")
	cmd := d.Command(ctx, d.fleet.Binary, "status", "--namespace", d.fleet.Namespace)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
