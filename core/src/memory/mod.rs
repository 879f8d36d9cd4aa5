//! Memories as AgentArts JSONL: backup and migration.
