package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/scratch"
)

// Report is the outcome of one benchmark.
type Report struct {
	Engine         dbinfo.Engine `json:"engine"`
	Runs           int           `json:"runs"`
	InstallSeconds float64       `json:"installSeconds,omitempty"`
	Results        []Result      `json:"results"`
}

// Result is one measure's median, and its ratios to the medians of others.
type Result struct {
	Name    string    `json:"name"`
	Title   string    `json:"title"`
	Unit    string    `json:"unit"`
	Median  float64   `json:"median"`
	Samples []float64 `json:"samples"`
	Ratios  []Ratio   `json:"ratios,omitempty"`
}

// Ratio compares a result with another of the same run.
type Ratio struct {
	To    string  `json:"to"`
	Times float64 `json:"times"`
}

func newReport(space *scratch.Space, runs int, measures []Measure, samples map[string][]float64) Report {
	report := Report{Engine: space.Engine, Runs: runs, InstallSeconds: space.InstallTime.Seconds()}
	for _, m := range measures {
		result := Result{Name: m.Name, Title: m.Title, Unit: m.Unit, Median: quantile(samples[m.Name], 0.5), Samples: samples[m.Name]}
		for _, other := range m.Against {
			if len(samples[other]) > 0 {
				result.Ratios = append(result.Ratios, Ratio{other, result.Median / quantile(samples[other], 0.5)})
			}
		}
		report.Results = append(report.Results, result)
	}
	return report
}

// quantile interpolates between the two nearest samples.
func quantile(samples []float64, share float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	at := share * float64(len(sorted)-1)
	below := int(at)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (at-float64(below))*(sorted[above]-sorted[below])
}

func figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'f', 1, 64)
}

// WriteJSON writes the report with every sample.
func (r Report) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteTable writes the report for people.
func (r Report) WriteTable(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s, medians of %d runs\n", r.Engine, r.Runs)
	if r.Engine == dbinfo.Sandbox {
		fmt.Fprintln(table, "The sandbox's timings say nothing of a real server.")
	}
	if r.InstallSeconds > 0 {
		fmt.Fprintf(table, "Installing the broker took %.1f s.\n", r.InstallSeconds)
	}
	fmt.Fprintln(table, "\nNAME\tMEASURE\tMEDIAN\tRANGE\tRATIO")
	for _, result := range r.Results {
		var ratios []string
		for _, ratio := range result.Ratios {
			ratios = append(ratios, fmt.Sprintf("%.2fx %s", ratio.Times, ratio.To))
		}
		fmt.Fprintf(table, "%s\t%s\t%s %s\t%s-%s\t%s\n", result.Name, result.Title, figure(result.Median), result.Unit,
			figure(slices.Min(result.Samples)), figure(slices.Max(result.Samples)), strings.Join(ratios, ", "))
	}
	return table.Flush()
}
