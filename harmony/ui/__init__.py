"""The Gradio app: a tab for each job, around one canvas."""
