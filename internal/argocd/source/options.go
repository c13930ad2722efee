package source

import (
	"math"
	"time"

	"github.com/spf13/pflag"

	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/metrics"
)

// Options bound a Renderer. A field that is not positive takes its default.
type Options struct {
	Workers        int
	Timeout        time.Duration
	MemoryMiB      int64
	CacheMiB       int64
	SourceTimeout  time.Duration
	SourceCacheMiB int64
	Metrics        *metrics.Set
	// Budget is what workers, fetches and caches take their memory from. Nil sets no limit.
	Budget *limit.Memory
}

// AddFlags binds the options to flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	d := o.withDefaults()
	flags.IntVar(&o.Workers, "render-workers", d.Workers, "most processes that run Helm, Kustomize and Jsonnet at once; one repository uses at most half")
	flags.DurationVar(&o.Timeout, "render-timeout", d.Timeout, "longest time that rendering one source may take")
	flags.Int64Var(&o.MemoryMiB, "render-memory-mib", d.MemoryMiB, "most memory that rendering one source may take")
	flags.Int64Var(&o.CacheMiB, "render-cache-mib", d.CacheMiB, "memory for rendered manifests, up to an eighth of the replica's budget")
	flags.DurationVar(&o.SourceTimeout, "source-timeout", d.SourceTimeout, "longest time that a lookup or fetch in a repository may take")
	flags.Int64Var(&o.SourceCacheMiB, "source-cache-mib", d.SourceCacheMiB, "disk space for repositories, in the temporary folder; one fetch may take half")
}

func (o Options) withDefaults() Options {
	o.Workers = positiveOr(o.Workers, 4)
	o.Timeout = positiveOr(o.Timeout, time.Minute)
	o.MemoryMiB = positiveOr(o.MemoryMiB, 512)
	o.CacheMiB = positiveOr(o.CacheMiB, 256)
	o.SourceTimeout = positiveOr(o.SourceTimeout, 90*time.Second)
	o.SourceCacheMiB = positiveOr(o.SourceCacheMiB, 2048)
	if o.Budget == nil {
		o.Budget = limit.NewMemory(math.MaxInt64)
	}
	return o
}

func positiveOr[T ~int | ~int64](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}
