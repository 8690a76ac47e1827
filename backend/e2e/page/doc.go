// Package page holds the end-to-end tests that drive the page in Chromium.
package page
