"""The Gradio app: one workspace, round one picture and its objects."""
