// Package simulation holds the model-based test of Rollouts. It runs the real decisions, validation and routers
// against a cluster in memory, where a sequence takes milliseconds.
package simulation
