// Package lru is a cache in memory with a budget in bytes.
package lru

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Cache drops what was least recently used. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu    sync.Mutex
	items *simplelru.LRU[K, sized[V]]
	room  int // the bytes of the budget that are free
}

type sized[V any] struct {
	value V
	size  int
}

// New returns an empty cache that holds values of up to budget bytes in all.
func New[K comparable, V any](budget int) *Cache[K, V] {
	c := &Cache[K, V]{room: budget}
	onEvict := func(_ K, item sized[V]) { c.room += item.size }
	c.items, _ = simplelru.NewLRU(math.MaxInt, onEvict) // it fails only for a count below 1
	return c
}

// Get returns a key's value, and whether the cache has it.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	item, ok := c.items.Get(key)
	return item.value, ok
}

// Put adds or replaces a key's value, and drops the oldest values until the budget holds.
func (c *Cache[K, V]) Put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.items.Remove(key)
	c.items.Add(key, sized[V]{value: value, size: size})
	c.room -= size
	for c.room < 0 {
		c.items.RemoveOldest()
	}
}
