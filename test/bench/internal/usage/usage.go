// Package usage reads from Linux's /proc what a process and all that it has started use.
package usage

import (
	"os"

	"github.com/prometheus/procfs"
)

// Usage is that of a process tree.
type Usage struct {
	// CPU is in seconds, and includes children that have ended.
	CPU float64
	// Resident is in bytes, and Private is the part of it that no file backs: the rest is mostly the program's code.
	Resident, Private float64
	// Peak is the most that the root alone has ever had resident.
	Peak float64
}

// Of returns the usage of each root's tree. That of a process that has ended is zero.
func Of(roots ...int) ([]Usage, error) {
	procs, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	stats, children := map[int]procfs.ProcStat{}, map[int][]int{}
	for _, proc := range procs {
		if stat, err := proc.Stat(); err == nil { // Others have ended meanwhile.
			stats[stat.PID], children[stat.PPID] = stat, append(children[stat.PPID], stat.PID)
		}
	}
	usages := make([]Usage, len(roots))
	for i, root := range roots {
		u := &usages[i]
		for tree := []int{root}; len(tree) > 0; tree = append(tree[1:], children[tree[0]]...) {
			const ticksPerSecond = 100
			stat, status := stats[tree[0]], statusOf(tree[0])
			u.CPU += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
			if stat.PID == root {
				u.Peak = float64(status.VmHWM)
			} else if stat.VSize == stats[stat.PPID].VSize {
				continue // Between fork and exec, a child shows its parent's memory.
			}
			u.Resident += float64(stat.RSS * os.Getpagesize())
			u.Private += float64(status.RssAnon)
		}
	}
	return usages, nil
}

func statusOf(pid int) (status procfs.ProcStatus) {
	if proc, err := procfs.NewProc(pid); err == nil {
		status, _ = proc.NewStatus()
	}
	return status
}
