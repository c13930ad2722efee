// Package shard spreads controllers over a fleet of identical replicas.
//
// Every object falls into one of 1,024 slots by its namespace and name, and every slot
// has one holder at a time. A replica watches, caches and reconciles only the objects of
// its own slots, and can write only while it holds them.
//
// A root is an object that a controller reconciles. Make a [Fleet] with [New], call
// [NewController] for each root kind, and then [Fleet.Run]. A reconciler reads related
// objects in one of three ways, and is woken when what it has read changes:
//
//   - [Owns] for the children that it creates, which share its slot;
//   - [Share] for kinds that are few, which every replica caches whole;
//   - [Fleet.Track] for kinds that are many, of which only the objects in use are kept.
//
// It writes with [Fleet.Client], using the context that it was given. Its next run sees those writes.
//
// For other clusters there are [Fleet.Gate] and [Fleet.Mirror], and for roots that must not be
// labelled, [Scan]. Tools outside the fleet use [ReadStatus] and [AmendOrders].
package shard
