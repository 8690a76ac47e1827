package etcd

import (
	"context"
	"log"
	"time"

	"controlplane.example/playground/backend/fault/disk"
	"controlplane.example/playground/backend/tap"
)

// slowDiskOnOrder leaves the member's syncs alone until it is first told to slow them.
func slowDiskOnOrder(line *tap.Line) {
	delay := func() time.Duration {
		orders, _ := line.Orders.Get()
		return orders.Faults.SyncDelay[orders.Name]
	}
	for range line.Orders.Follow(context.Background()) {
		if delay() > 0 {
			if err := disk.Slow(delay); err != nil {
				log.Print("cannot slow the disk: ", err)
			}
			return
		}
	}
}
