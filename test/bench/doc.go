// Package bench holds the benchmarks that run on a real API server. See docs/performance.md.
package bench

//go:generate go run ./report ../../docs
