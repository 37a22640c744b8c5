// Package lru is a cache with a budget in bytes.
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
	room  int
}

type sized[V any] struct {
	value V
	size  int
}

// New returns an empty one.
func New[K comparable, V any](budget int) *Cache[K, V] {
	c := &Cache[K, V]{room: budget}
	c.items, _ = simplelru.NewLRU(math.MaxInt, func(_ K, v sized[V]) { c.room += v.size }) // the count is positive
	return c
}

// Get returns a value, if it is there.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, ok := c.items.Get(key)
	return v.value, ok
}

// Put adds or replaces one.
func (c *Cache[K, V]) Put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.items.Remove(key)
	c.items.Add(key, sized[V]{value, size})
	for c.room -= size; c.room < 0; {
		c.items.RemoveOldest()
	}
}
