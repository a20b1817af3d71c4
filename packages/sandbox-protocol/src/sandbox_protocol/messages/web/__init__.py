"""Routes, webhooks, WebSocket commands and panels."""
