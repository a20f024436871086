package activation

import (
	"sync"
	"time"
)

// maxHeartbeatGap is the longest gap between two heartbeats of an activator that is running and in touch.
const maxHeartbeatGap = 3 * heartbeatInterval

// heartbeatTracker remembers when the activator was last frozen or cut off from the database.
type heartbeatTracker struct {
	mutex                      sync.Mutex
	lastHeartbeatAt, resumedAt time.Time
}

func (c *heartbeatTracker) recordHeartbeat() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	now := time.Now()
	if !c.lastHeartbeatAt.IsZero() && now.Sub(c.lastHeartbeatAt) > maxHeartbeatGap {
		c.resumedAt = now
	}
	c.lastHeartbeatAt = now
}

func (c *heartbeatTracker) hasGapSince(start time.Time) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.resumedAt.After(start) || time.Since(c.lastHeartbeatAt) > maxHeartbeatGap
}
