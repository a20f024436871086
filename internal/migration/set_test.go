package migration

import (
	"fmt"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Installs that run together in one process share a Set. A reader that saw a half-built index
// ran a migration twice (error 2714) or skipped one.
func TestConcurrentReadersSeeEveryVersionInOrder(t *testing.T) {
	const versionCount, readerCount = 200, 8
	files := fstest.MapFS{}
	var expected []uint
	for version := uint(1); version <= versionCount; version++ {
		files[fmt.Sprintf("%d_step.up.sql", version)] = &fstest.MapFile{Data: []byte("SELECT 1;")}
		expected = append(expected, version)
	}
	set, err := Load(files, ".")
	require.NoError(t, err)

	start := make(chan struct{})
	var readers sync.WaitGroup
	for range readerCount {
		readers.Go(func() {
			<-start
			driver := sourceDriver{set.index}
			var versions []uint
			for version, err := driver.First(); err == nil && len(versions) <= versionCount; version, err = driver.Next(version) {
				versions = append(versions, version)
			}
			assert.Equal(t, expected, versions)
		})
	}
	close(start)
	readers.Wait()
}
